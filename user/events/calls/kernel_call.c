/* -e call:[MODULE:]GLOB. A glob is one event, however many functions it matches. */
#include "collect/bpf_loading.h"
#include "events/calls/call_format.h"
#include "events/calls/calls.h"
#include "events/calls/fentry.h"
#include "events/calls/kernel_fields.h"
#include "events/event_fields.h"
#include "events/kprobe/probe_set.h"
#include "util/basics.h"

/* Room for a module and a symbol. */
#define LONGEST_CALL_NAME 600

struct kernel_calls {
	struct probe_set probes;
	/* Both by function. A cookie is 0 for one that is left out. */
	struct function_use *uses;
	uint64_t *cookies;
	bool is_by_fentry;
};

extern const struct event_kind kernel_call_kind;

static bool is_available(struct error *err)
{
	return kprobes_are_available(IGNORE_ERROR) || fentry_try(IGNORE_ERROR) ||
	       error_set(err,
			 "this kernel has no kprobes (CONFIG_KPROBE_EVENTS) and refuses fentry, "
			 "so its functions cannot be timed; use syscall:GLOB, call:/PATH:GLOB for "
			 "a program's, or -e cpu");
}

static bool claims(const char *spec)
{
	return starts_with(spec, CALL_PREFIX) && !strchr(spec, '/');
}

static bool find(struct event_search *search, const char *spec)
{
	struct event *event =
		search_add(search, &kernel_call_kind, spec, sizeof(struct kernel_calls));

	if (!event || !diagnosis_can_profile(search->err) || !is_available(search->err))
		return false;

	struct kernel_calls *calls = event->details;

	if (!probe_set_find(&calls->probes, spec, search->warnings, search->err))
		return false;

	const struct kprobe_targets *targets = calls->probes.targets;

	calls->uses = calloc(targets->functions.count, sizeof(*calls->uses));
	calls->cookies = calloc(targets->functions.count, sizeof(*calls->cookies));
	if (!calls->uses || !calls->cookies)
		return error_no_memory(search->err);
	return !request_reads_fields(search->request) ||
	       calls_set_fields(event, kernel_fields_compile(search, spec, targets, calls->uses));
}

static void free_details(void *details)
{
	struct kernel_calls *calls = details;

	probe_set_clear(&calls->probes);
	free(calls->uses);
	free(calls->cookies);
	free(calls);
}

static bool list_functions(struct event_listing *listing, struct error *err)
{
	const char *spec = listing->asked[strlen(CALL_PREFIX)] ? listing->asked : CALL_PREFIX "*";
	AUTO(kprobe_targets_free)
	struct kprobe_targets *targets =
		is_available(err) ? kprobe_targets_find(spec, NULL, err) : NULL;
	AUTO(prototypes_free)
	struct prototypes *types = targets ? prototypes_open(targets, err) : NULL;

	if (!types)
		return false;
	VEC_FOR_EACH(target, &targets->functions) {
		char name[LONGEST_CALL_NAME];

		if (target->is_untraceable)
			continue;
		snprintf(name, sizeof(name), CALL_PREFIX "%s%s%s",
			 target->module ? target->module : "", target->module ? ":" : "",
			 target->name);

		AUTO(event_format_free)
		struct event_format *format = prototypes_format(types, name, target, NULL, err);

		if (!format)
			return false;
		listing_start_line(listing, name);
		fputs("function", listing->out);
		event_format_print(listing->out, format);
		fputc('\n', listing->out);
	}
	return true;
}

static void make_cookies(struct kernel_calls *calls, union call_site of_event)
{
	const struct kprobe_targets *targets = calls->probes.targets;

	for (size_t i = 0; i < targets->functions.count; i++) {
		union call_site site = of_event;

		site.function = i;
		site.ret_unused_bits = calls->uses[i].ret_unused_bits;
		site.flags |= calls->uses[i].ret_is_signed ? SITE_RET_IS_SIGNED : 0;
		calls->cookies[i] = calls->uses[i].is_left_out ? 0 : site.cookie;
	}
}

static bool prepare(struct attachments *attachments, const struct event *event, struct error *err)
{
	struct profile_bpf *bpf = attachments->bpf;
	struct kernel_calls *calls = event->details;
	union call_site site;

	calls_prepare(attachments, event);
	if (!calls_claim_list(attachments, event, &site, err))
		return false;
	make_cookies(calls, site);
	calls->is_by_fentry = fentry_prepare(bpf, event, calls->probes.targets, calls->cookies);
	if (calls->is_by_fentry)
		return true;
	if (!kprobes_are_available(IGNORE_ERROR))
		return error_set(err,
				 "this kernel has no kprobes, and fentry cannot trace %s; it takes "
				 "up to %d functions, and no clone, namesake or doubtful prototype",
				 event->name, FENTRY_FUNCTIONS);

	bool has_multi = kprobes_have_multi();

	bpf->rodata->multi_uses_rethooks = has_multi && !kernel_btf_mentions("fprobe_hlist_node");
	bpf_program__set_autoload(bpf->progs.on_kernel_entry, true);
	bpf_program__set_autoload(bpf->progs.on_kernel_return, true);
	bpf_program__set_autoload(bpf->progs.on_kernel_entries, has_multi);
	bpf_program__set_autoload(bpf->progs.on_kernel_returns, has_multi);
	return true;
}

/* A module that was loaded again has new targets, which are known by their names. */
static bool cookie_of(const struct event *event, const struct kprobe_target *target,
		      uint64_t *cookie)
{
	const struct kernel_calls *calls = event->details;
	const struct kprobe_target *known = calls->probes.targets->functions.items;
	size_t count = calls->probes.targets->functions.count;
	size_t i = ((uintptr_t)target - (uintptr_t)known) / sizeof(*known);

	if (i >= count)
		for (i = 0; i < count && !(known[i].module && equals(known[i].name, target->name));)
			i++;
	*cookie = i < count ? calls->cookies[i] : 0;
	return *cookie;
}

static bool attach(struct attachments *attachments, const struct event *event, struct error *err)
{
	const struct profile_bpf *bpf = attachments->bpf;
	struct kernel_calls *calls = event->details;

	if (!calls->is_by_fentry) {
		calls->probes.entry = (struct kprobe_hook){bpf->progs.on_kernel_entries,
							   bpf->progs.on_kernel_entry, cookie_of};
		calls->probes.exit = (struct kprobe_hook){
			bpf->progs.on_kernel_returns, bpf->progs.on_kernel_return, cookie_of, true};
	}
	return calls_attach(attachments, event, err) &&
	       probe_set_attach(attachments, event, &calls->probes, err) &&
	       fentry_attach(attachments, event, err);
}

static bool watch(struct attachments *attachments, const struct event *event, struct error *err)
{
	return probe_set_watch(attachments, event, &((struct kernel_calls *)event->details)->probes,
			       err);
}

static const struct feature_check checks[] = {
	{"time in kernel functions (-e call:GLOB)", NULL, "-K -e call:vfs_fsync_range", true},
	{"fentry, which misses no return", fentry_try, NULL, true},
	{0},
};

const struct event_kind kernel_call_kind = {
	.syntax = CALL_PREFIX "[MODULE:]GLOB",
	.listed_as = CALL_PREFIX "FUNCTION",
	.help = "time in kernel functions, in microseconds; list them with 'call:GLOB'",
	.unit = "microseconds",
	.traits = CALL_TRAITS,
	.is_available = is_available,
	.needs_linux = "5.17",
	.checks = checks,
	.claims = claims,
	.find = find,
	.free_details = free_details,
	.list_claimed = list_functions,
	.prepare = prepare,
	.attach = attach,
	.watch = watch,
	.flush = calls_flush,
};
