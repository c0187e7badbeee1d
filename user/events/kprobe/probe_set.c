#include "events/kprobe/probe_set.h"

#include "util/basics.h"

#include <limits.h>
#include <sys/stat.h>

/* Each load of a module makes its folder in sysfs anew. 0 while it is not loaded. */
static ino_t incarnation_of(const char *module)
{
	char path[PATH_MAX];
	struct stat status;

	snprintf(path, sizeof(path), "/sys/module/%s/initstate", module);
	return stat(path, &status) ? 0 : status.st_ino;
}

static bool note_modules(struct probe_set *set, struct error *err)
{
	VEC_FOR_EACH(target, &set->targets->functions) {
		bool is_new = target->module;

		VEC_FOR_EACH(known, &set->modules)
			is_new = is_new && known->name != target->module;
		if (is_new && !VEC_PUSH(&set->modules,
					(struct probed_module){target->module,
							       incarnation_of(target->module)}))
			return error_no_memory(err);
	}
	return true;
}

bool probe_set_find(struct probe_set *set, const char *spec, const struct warnings *warnings,
		    struct error *err)
{
	set->may_need_ftrace = true;
	set->targets = kprobe_targets_find(spec, warnings, err);
	return set->targets && note_modules(set, err);
}

void probe_set_clear(struct probe_set *set)
{
	kprobe_targets_free(TAKE(set->targets));
	VEC_FREE(&set->modules);
}

/* The newest probe runs first, and so finds the return address before that is replaced. */
static bool attach_hooks(struct attachments *attachments, const struct event *event,
			 const struct probe_set *set, const struct kprobe_targets *targets,
			 const char *reloaded, struct error *err)
{
	return (!set->exit.single ||
		kprobes_attach(attachments, event, &set->exit, targets, reloaded, err)) &&
	       kprobes_attach(attachments, event, &set->entry, targets, reloaded, err);
}

bool probe_set_attach(struct attachments *attachments, const struct event *event,
		      struct probe_set *set, struct error *err)
{
	const char *setting = kprobes_switched_off_by(&set->may_need_ftrace);

	if (setting)
		return error_set(err,
				 "%s would never fire, because %s is 0; set that to 1, or use a "
				 "tracepoint (see 'kprobe-prof list')",
				 event->name, setting);
	return !set->entry.single ||
	       (attach_hooks(attachments, event, set, set->targets, NULL, err) &&
		attachments_count_misses(attachments, set->entry.multi, event, err) &&
		attachments_count_misses(attachments, set->entry.single, event, err));
}

static bool probe_again(struct attachments *attachments, const struct event *event,
			const struct probe_set *set, const char *module, struct error *err)
{
	AUTO_FREE char *spec = NULL;

	attachments_remove_owned(attachments, module);
	if (asprintf(&spec, "%.*s:%s%s", (int)strcspn(event->name, ":"), event->name, module,
		     strrchr(event->name, ':')) < 0)
		return error_no_memory(err);

	AUTO(kprobe_targets_free)
	struct kprobe_targets *targets = kprobe_targets_find(spec, NULL, err);

	return targets && attach_hooks(attachments, event, set, targets, module, err);
}

static void follow_reload(struct attachments *attachments, const struct event *event,
			  const struct probe_set *set, struct probed_module *module)
{
	ino_t now = incarnation_of(module->name);
	struct error err;

	if (!now || now == module->incarnation)
		return;

	bool is_back = probe_again(attachments, event, set, module->name, &err);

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

bool probe_set_watch(struct attachments *attachments, const struct event *event,
		     struct probe_set *set, struct error *err)
{
	const char *setting = kprobes_switched_off_by(&set->may_need_ftrace);

	VEC_FOR_EACH(module, &set->modules)
		follow_reload(attachments, event, set, module);
	if (setting)
		attachments_doubt(attachments, ACCOUNT_hidden_probes);
	if (!setting || set->has_warned_of_switch)
		return true;
	set->has_warned_of_switch = true;
	return error_set(err,
			 "%s was set to 0; until it is 1 again, the hits of %s are missed, and "
			 "cannot be counted",
			 setting, event->name);
}
