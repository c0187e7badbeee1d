/* -e kprobe:[MODULE:]FUNCTION. A glob is one event, however many functions it matches. */
#include "events/kind.h"
#include "events/kprobe/probe_set.h"
#include "util/basics.h"

static bool cookie_of(const struct event *event, const struct kprobe_target *target,
		      uint64_t *cookie)
{
	(void)target;
	*cookie = event->index;
	return true;
}

static bool attach(struct attachments *attachments, const struct event *event, struct error *err)
{
	const struct profile_bpf *bpf = attachments->bpf;
	struct probe_set *set = event->details;

	set->entry =
		(struct kprobe_hook){bpf->progs.on_kprobe_multi, bpf->progs.on_kprobe, cookie_of};
	return probe_set_attach(attachments, event, set, err);
}

static bool watch(struct attachments *attachments, const struct event *event, struct error *err)
{
	return probe_set_watch(attachments, event, event->details, err);
}

static bool prepare(struct attachments *attachments, const struct event *event, struct error *err)
{
	(void)event, (void)err;
	bpf_program__set_autoload(attachments->bpf->progs.on_kprobe, true);
	bpf_program__set_autoload(attachments->bpf->progs.on_kprobe_multi, kprobes_have_multi());
	return true;
}

extern const struct event_kind kprobe_kind;

static bool find(struct event_search *search, const char *spec)
{
	struct event *event = search_add(search, &kprobe_kind, spec, sizeof(struct probe_set));

	return event && kprobes_are_available(search->err) && diagnosis_can_profile(search->err) &&
	       probe_set_find(event->details, spec, search->warnings, search->err);
}

static void free_details(void *details)
{
	probe_set_clear(details);
	free(details);
}

static bool list_functions(struct event_listing *listing, struct error *err)
{
	const char *pattern = listing->asked + strlen(KPROBE_PREFIX);
	AUTO(kprobe_targets_free)
	struct kprobe_targets *targets =
		kprobes_are_available(err)
			? kprobe_targets_find(*pattern ? listing->asked : KPROBE_PREFIX "*", NULL,
					      err)
			: NULL;

	if (!targets)
		return false;
	VEC_FOR_EACH(target, &targets->functions)
		if (!target->is_untraceable)
			fprintf(listing->out, KPROBE_PREFIX "%s%s%s\n",
				target->module ? target->module : "", target->module ? ":" : "",
				target->name);
	return true;
}

static bool try_multi(struct error *err)
{
	return kprobes_are_available(err) &&
	       (kprobes_have_multi() ||
		error_set(err,
			  "kprobes are attached and removed one by one, which is slow for a wide "
			  "glob; use a kernel with CONFIG_FPROBE"));
}

static const struct feature_check checks[] = {
	{"kprobes (-e kprobe:FUNCTION)", NULL, "-K -e kprobe:vfs_fsync_range", true},
	{"kprobe.multi, for wide globs", try_multi, NULL, true, "5.18"},
	{0},
};

const struct event_kind kprobe_kind = {
	.syntax = KPROBE_PREFIX "[MODULE:]FUNCTION",
	.listed_as = KPROBE_PREFIX "FUNCTION",
	.help = "calls; list them with 'kprobe:GLOB'",
	.unit = "count",
	.is_available = kprobes_are_available,
	.checks = checks,
	.check_place = 2,
	.find = find,
	.free_details = free_details,
	.list_claimed = list_functions,
	.prepare = prepare,
	.attach = attach,
	.watch = watch,
};
