/* -e kprobe:[MODULE:]FUNCTION. A glob is one event, however many functions it matches. */
#include "events/kind.h"
#include "events/kprobe/probes.h"
#include "util/basics.h"

#include <limits.h>
#include <sys/stat.h>

/* A probe that does not pin its module dies with it. */
struct probed_module {
	const char *name;
	ino_t incarnation;
	bool has_warned;
};

struct kprobe_event {
	struct kprobe_targets *targets;
	VEC(struct probed_module) modules;
	bool may_need_ftrace, has_warned_of_switch;
};

/* Each load of a module makes its folder in sysfs anew. 0 while it is not loaded. */
static ino_t incarnation_of(const char *module)
{
	char path[PATH_MAX];
	struct stat status;

	snprintf(path, sizeof(path), "/sys/module/%s/initstate", module);
	return stat(path, &status) ? 0 : status.st_ino;
}

static bool note_modules(struct kprobe_event *kprobe, struct error *err)
{
	VEC_FOR_EACH(target, &kprobe->targets->functions) {
		bool is_new = target->module;

		VEC_FOR_EACH(known, &kprobe->modules)
			is_new = is_new && known->name != target->module;
		if (is_new && !VEC_PUSH(&kprobe->modules,
					(struct probed_module){target->module,
							       incarnation_of(target->module)}))
			return error_no_memory(err);
	}
	return true;
}

static bool attach(struct attachments *attachments, const struct event *event, struct error *err)
{
	const struct profile_bpf *bpf = attachments->bpf;
	struct kprobe_event *kprobe = event->details;
	const char *setting = kprobes_switched_off_by(&kprobe->may_need_ftrace);

	if (setting)
		return error_set(err,
				 "%s would never fire, because %s is 0; set that to 1, or use a "
				 "tracepoint (see 'kprobe-prof list')",
				 event->name, setting);
	return kprobes_attach(attachments, event, kprobe->targets, NULL, err) &&
	       attachments_count_misses(attachments, bpf->progs.on_kprobe_multi, event, err) &&
	       attachments_count_misses(attachments, bpf->progs.on_kprobe, event, err);
}

static bool probe_again(struct attachments *attachments, const struct event *event,
			const char *module, struct error *err)
{
	AUTO_FREE char *pattern = NULL;

	attachments_remove_owned(attachments, module);
	if (asprintf(&pattern, "%s%s", module, strrchr(event->name, ':')) < 0)
		return error_no_memory(err);

	AUTO(kprobe_targets_free)
	struct kprobe_targets *targets = kprobe_targets_find(pattern, NULL, err);

	return targets && kprobes_attach(attachments, event, targets, module, err);
}

static void follow_reload(struct attachments *attachments, const struct event *event,
			  struct probed_module *module)
{
	ino_t now = incarnation_of(module->name);
	struct error err;

	if (!now || now == module->incarnation)
		return;

	bool is_back = probe_again(attachments, event, module->name, &err);

	module->incarnation = now;
	(is_back ? attachments_doubt : attachments_doubt_always)(attachments,
								 ACCOUNT_hidden_probes);
	if (!is_back)
		warnings_add(attachments->config->warnings,
			     "module %s was loaded again, and %s no longer fires in it: %s",
			     module->name, event->name, err.message);
	else if (!module->has_warned)
		warnings_add(attachments->config->warnings,
			     "module %s was loaded again, and %s followed it; hits in its first "
			     "moments were missed, and cannot be counted",
			     module->name, event->name);
	module->has_warned = true;
}

static bool watch(struct attachments *attachments, const struct event *event, struct error *err)
{
	struct kprobe_event *kprobe = event->details;
	const char *setting = kprobes_switched_off_by(&kprobe->may_need_ftrace);

	VEC_FOR_EACH(module, &kprobe->modules)
		follow_reload(attachments, event, module);
	if (setting)
		attachments_doubt(attachments, ACCOUNT_hidden_probes);
	if (!setting || kprobe->has_warned_of_switch)
		return true;
	kprobe->has_warned_of_switch = true;
	return error_set(err,
			 "%s was set to 0; until it is 1 again, the hits of %s are missed, and "
			 "cannot be counted",
			 setting, event->name);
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
	struct event *event = search_add(search, &kprobe_kind, spec, sizeof(struct kprobe_event));

	if (!event || !kprobes_are_available(search->err) || !diagnosis_can_profile(search->err))
		return false;

	struct kprobe_event *kprobe = event->details;

	kprobe->may_need_ftrace = true;
	kprobe->targets =
		kprobe_targets_find(spec + strlen(KPROBE_PREFIX), search->warnings, search->err);
	return kprobe->targets && note_modules(kprobe, search->err);
}

static void free_details(void *details)
{
	struct kprobe_event *kprobe = details;

	if (!kprobe)
		return;
	kprobe_targets_free(kprobe->targets);
	VEC_FREE(&kprobe->modules);
	free(kprobe);
}

static bool list_functions(struct event_listing *listing, struct error *err)
{
	const char *pattern = listing->asked + strlen(KPROBE_PREFIX);
	AUTO(kprobe_targets_free)
	struct kprobe_targets *targets =
		kprobes_are_available(err)
			? kprobe_targets_find(*pattern ? pattern : "*", NULL, err)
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
	{"kprobe.multi, for wide globs", try_multi, NULL, true},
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
