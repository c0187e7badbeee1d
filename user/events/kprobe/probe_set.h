/* One event's probes on kernel functions, kept alive while modules and settings change. */
#pragma once

#include "events/kprobe/probes.h"

/* A probe that does not pin its module dies with it. */
struct probed_module {
	const char *name;
	ino_t incarnation;
	bool has_warned;
};

/* All zeroes is an empty one. */
struct probe_set {
	struct kprobe_targets *targets;
	struct kprobe_hook entry, exit; /* set before the attach; all zeroes for none */
	VEC(struct probed_module) modules;
	bool may_need_ftrace, has_warned_of_switch;
};

bool probe_set_find(struct probe_set *set, const char *spec, const struct warnings *warnings,
		    struct error *err);
void probe_set_clear(struct probe_set *set);

/* For the steps of the event's kind. */
bool probe_set_attach(struct attachments *attachments, const struct event *event,
		      struct probe_set *set, struct error *err);
bool probe_set_watch(struct attachments *attachments, const struct event *event,
		     struct probe_set *set, struct error *err);
