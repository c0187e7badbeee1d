/* -e call:/PATH:GLOB. A glob is one event, however many functions it matches. */
#include "collect/bpf_loading.h"
#include "events/calls/call_format.h"
#include "events/calls/calls.h"
#include "events/event_fields.h"
#include "events/globs.h"
#include "events/uprobe/probes.h"
#include "resolve/elf/elf_file.h"
#include "util/basics.h"

#define NAMES_IN_WARNINGS 3

struct user_calls {
	struct user_functions found;
	union call_site site;
};

/* These are not called, return twice or elsewhere, or look at their return address. */
static const char *const unfit_functions[] = {
	"_start",	 "*setjmp",	   "*vfork",	     "*clone",		"*clone3",
	"*getcontext",	 "*setcontext",	   "*swapcontext",   "__start_context", "__restore_rt",
	"dlopen",	 "dlmopen",	   "dlsym",	     "dlvsym",		"_dl_runtime_*",
	"_dl_tlsdesc_*", "_dl_start_user", "_Unwind_*",	     "__cxa_throw",	"__cxa_rethrow",
	"*mcount",	 "__fentry__",	   "__x86_*_thunk*",
};

extern const struct event_kind user_call_kind;

static bool is_fit(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(unfit_functions); i++)
		if (glob_matches(unfit_functions[i], name))
			return false;
	return true;
}

static bool drop_unfit(struct user_functions *found, const struct warnings *warnings,
		       struct error *err)
{
	struct name_list unfit = {.limit = NAMES_IN_WARNINGS};
	size_t kept = 0;

	VEC_FOR_EACH(function, &found->functions) {
		if (is_fit(function->name))
			found->functions.items[kept++] = *function;
		else
			name_list_add(&unfit, function->name);
	}
	found->functions.count = kept;
	if (!kept)
		return error_usage(
			err,
			"a return probe on %s would break the program; time a caller, or "
			"count the calls with uprobe:",
			name_list_finish(&unfit));
	if (unfit.count)
		warnings_add(warnings, "left out %s, where a return probe would break the program",
			     name_list_finish(&unfit));
	return true;
}

static bool section_mentions(Elf *elf, const char *name, const char *text)
{
	Elf_Scn *section = elf_file_section(elf, name);
	const Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;

	return data && data->d_buf && memmem(data->d_buf, data->d_size, text, strlen(text));
}

static bool has_exceptions(const struct probed_file *file)
{
	AUTO(elf_end) Elf *elf = elf_file_from_fd(file->fd);

	return elf && (section_mentions(elf, ".dynstr", "__gxx_personality") ||
		       section_mentions(elf, ".strtab", "__gxx_personality") ||
		       section_mentions(elf, ".strtab", "rust_eh_personality"));
}

static bool check_runtime(const struct user_functions *found, const char *path,
			  const struct warnings *warnings, struct error *err)
{
	int length = (int)found->path_length;
	bool may_throw = false;

	VEC_FOR_EACH(file, &found->files) {
		if (file->is_go)
			return error_usage(err,
					   "%.*s is a Go program, which a return probe would crash "
					   "when it moves a stack; count the calls with uprobe:%s",
					   length, path, path);
		may_throw = may_throw || has_exceptions(file);
	}
	if (may_throw)
		warnings_add(
			warnings,
			"%.*s uses exceptions; one that is thrown out of a timed function finds "
			"no handler, and ends the program",
			length, path);
	return true;
}

static bool find_functions(struct user_functions *found, const char *spec, const char *default_glob,
			   const struct target_config *targets, const struct warnings *warnings,
			   struct error *err)
{
	const char *path = spec + strlen(CALL_PREFIX);

	bool is_found = user_functions_find(found, path, default_glob, targets, warnings, err);

	/* Even if the function is not there, since no other name would help. */
	return check_runtime(found, path, is_found ? warnings : NULL, err) && is_found &&
	       drop_unfit(found, warnings, err);
}

static struct event_format *format_of(const char *spec, const struct user_functions *found,
				      struct error *err)
{
	AUTO(event_format_free)
	struct event_format *format =
		call_format_new(spec, call_word(NULL, RET_OFFSET, true), true, err);

	if (!format || !call_format_add_words(format, err))
		return NULL;
	VEC_FOR_EACH(function, &found->functions)
		if (function->is_clone)
			return call_format_refuse_clone(format, function->name, err) ? TAKE(format)
										     : NULL;
	return TAKE(format);
}

static bool claims(const char *spec)
{
	return starts_with(spec, CALL_PREFIX) && strchr(spec, '/');
}

static bool find(struct event_search *search, const char *spec)
{
	const struct event_request *request = search->request;
	struct event *event = search_add(search, &user_call_kind, spec, sizeof(struct user_calls));

	if (!event)
		return false;

	struct user_functions *found = &((struct user_calls *)event->details)->found;

	return find_functions(found, spec, NULL, request->targets, search->warnings, search->err) &&
	       uprobes_are_available(search->err) &&
	       (!request_reads_fields(request) ||
		calls_set_fields(event,
				 event_fields_compile(request, format_of(spec, found, search->err),
						      search->err)));
}

static void free_details(void *details)
{
	user_functions_clear(&((struct user_calls *)details)->found);
	free(details);
}

static bool list_functions(struct event_listing *listing, struct error *err)
{
	AUTO_CLEAR(user_functions_clear) struct user_functions found = {0};

	if (!find_functions(&found, listing->asked, "*", NULL, NULL, err))
		return false;
	user_functions_print(&found, listing->asked, listing->out);
	return true;
}

static bool prepare(struct attachments *attachments, const struct event *event, struct error *err)
{
	struct profile_bpf *bpf = attachments->bpf;
	struct user_calls *calls = event->details;

	if (!attachments->config->user_stacks && !(event->traits & EVENT_CHOOSES))
		return error_usage(err, "%s has only user stacks; leave out --kernel-only",
				   event->name);
	calls_prepare(attachments, event);
	uprobes_prepare(bpf->progs.on_user_entry);
	uprobes_prepare(bpf->progs.on_user_return);
	bpf->rodata->user_entry_may_sleep |= uprobes_let_sleep(bpf->progs.on_user_entry, event);
	bpf->rodata->probes_user_returns = true;
	bpf_program__set_autoload(bpf->progs.on_caller_signal, true);
	bpf_program__set_autoload(bpf->progs.review_open_calls, kernel_has_btf());
	return calls_claim_list(attachments, event, &calls->site, err);
}

static bool attach(struct attachments *attachments, const struct event *event, struct error *err)
{
	const struct user_calls *calls = event->details;
	union call_site step = {0};

	step.function = 1;

	struct uprobe_request exit = {
		event, &calls->found,	   attachments->bpf->progs.on_user_return,
		true,  calls->site.cookie, step.cookie};
	struct uprobe_request entry = exit;

	entry.program = attachments->bpf->progs.on_user_entry;
	entry.at_return = false;
	return calls_attach(attachments, event, err) && uprobes_attach(attachments, &exit, err) &&
	       uprobes_attach(attachments, &entry, err);
}

static bool watch(struct attachments *attachments, const struct event *event, struct error *err)
{
	return uprobes_watch(attachments, event,
			     &((struct user_calls *)event->details)->found.files, err);
}

const struct event_kind user_call_kind = {
	.syntax = CALL_PREFIX "/PATH:GLOB",
	.help = "time in a program's functions, in microseconds; list them with 'call:/PATH'",
	.unit = "microseconds",
	.traits = CALL_TRAITS,
	.is_available = uprobes_are_available,
	.needs_linux = "5.18",
	.checks = (const struct feature_check[]){{"time in user functions (-e call:/PATH:GLOB)",
						  uprobes_try, NULL, true},
						 {0}},
	.claims = claims,
	.find = find,
	.free_details = free_details,
	.list_claimed = list_functions,
	.prepare = prepare,
	.attach = attach,
	.watch = watch,
	.flush = calls_flush,
};
