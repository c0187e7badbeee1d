/* -e uprobe:PATH:FUNCTION. A glob is one event, however many functions it matches. */
#include "arch/arch.h"
#include "events/event_fields.h"
#include "events/uprobe/probes.h"
#include "util/basics.h"

#define PREFIX "uprobe:"

extern const struct event_kind uprobe_kind;

/* Why the registers are not what the source says; or NULL. */
static const char *argument_refusal(const struct user_functions *found, char *text, size_t size)
{
	VEC_FOR_EACH(function, &found->functions) {
		if (function->is_clone) {
			snprintf(text, size,
				 "%s is a copy whose arguments the compiler may have dropped or "
				 "moved; probe a caller, or build with -fno-ipa-sra -fno-ipa-cp",
				 function->name);
			return text;
		}
	}
	return NULL;
}

/* The record is the probed thread's registers. */
static struct event_format *describe(const char *event, const struct user_functions *found,
				     struct error *err)
{
	AUTO(event_format_free) struct event_format *format = event_format_new(event, err);
	const struct arch *arch = arch_native();
	const struct argument_registers *registers =
		found->files.items[0].is_go ? &arch->go_arguments : &arch->arguments;
	char name[32], text[sizeof(err->message)];
	const char *refusal = argument_refusal(found, text, sizeof(text));

	for (size_t i = 0; format && i < registers->count; i++) {
		size_t word = arch->word_of_register[registers->numbers[i]];
		struct event_field field = {
			name, "register",
			field_in_word(word * sizeof(uint64_t), sizeof(uint64_t), true),
			MEANS_USER_WORD, refusal};

		snprintf(name, sizeof(name), "arg%zu", i);
		if (!event_format_add(format, field, err))
			return NULL;
	}
	return TAKE(format);
}

static bool find(struct event_search *search, const char *spec)
{
	const struct event_request *request = search->request;
	struct event *event = search_add(search, &uprobe_kind, spec, sizeof(struct user_functions));

	if (!event ||
	    !user_functions_find(event->details, spec + strlen(PREFIX), NULL, request->targets,
				 search->warnings, search->err) ||
	    !uprobes_are_available(search->err))
		return false;
	return !request_reads_fields(request) ||
	       (event->fields = event_fields_compile(
			request, describe(spec, event->details, search->err), search->err));
}

static void free_details(void *details)
{
	user_functions_clear(details);
	free(details);
}

static bool list_functions(struct event_listing *listing, struct error *err)
{
	AUTO_CLEAR(user_functions_clear) struct user_functions found = {0};

	if (!user_functions_find(&found, listing->asked + strlen(PREFIX), "*", NULL, NULL, err))
		return false;
	user_functions_print(&found, listing->asked, listing->out);
	return true;
}

static bool prepare(struct attachments *attachments, const struct event *event, struct error *err)
{
	struct profile_bpf *bpf = attachments->bpf;

	(void)err;
	uprobes_prepare(bpf->progs.on_uprobe);
	bpf->rodata->uprobe_may_sleep |= uprobes_let_sleep(bpf->progs.on_uprobe, event);
	return true;
}

static bool attach(struct attachments *attachments, const struct event *event, struct error *err)
{
	return uprobes_attach(attachments,
			      &(struct uprobe_request){event, event->details,
						       attachments->bpf->progs.on_uprobe,
						       .cookie = event->index},
			      err);
}

static bool watch(struct attachments *attachments, const struct event *event, struct error *err)
{
	return uprobes_watch(attachments, event, &((struct user_functions *)event->details)->files,
			     err);
}

static const struct feature_check checks[] = {
	{"uprobes (-e uprobe:PATH:FUNCTION, -e usdt:PATH:NAME)", uprobes_try, NULL, true},
	{"uprobe.multi, for wide globs", uprobes_try_multi, NULL, true, "6.10"},
	{0},
};

const struct event_kind uprobe_kind = {
	.syntax = PREFIX "PATH:FUNCTION",
	.help = "calls in a program or library; list them with 'uprobe:PATH'",
	.unit = "count",
	.traits = EVENT_HAS_FIELDS,
	.is_available = uprobes_are_available,
	.checks = checks,
	.find = find,
	.free_details = free_details,
	.list_claimed = list_functions,
	.prepare = prepare,
	.attach = attach,
	.watch = watch,
};
