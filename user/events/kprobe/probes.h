/* Puts kprobes on functions: all at once by kprobe.multi, or else one by one through perf. */
#pragma once

#include "collect/attachments.h"
#include "events/kprobe/targets.h"

/* What runs at one end of the functions. */
struct kprobe_hook {
	const struct bpf_program *multi, *single;
	/* False leaves the function out. */
	bool (*cookie_of)(const struct event *event, const struct kprobe_target *target,
			  uint64_t *cookie);
	bool at_return;
};

bool kprobes_are_available(struct error *err);
bool kprobes_have_multi(void);
/* The setting that keeps our kprobes from firing, or NULL. The flag starts true, and saves work. */
const char *kprobes_switched_off_by(bool *may_need_ftrace);
/* On a function that has its name to itself. NULL if the kernel refuses. */
struct bpf_link *link_kprobe(const struct bpf_program *program, const char *function);

/*
 * The link of a single function in a module has that module's name as its owner: the pointer in
 * `targets`, or `reloaded` when the functions of that one module are probed anew.
 */
bool kprobes_attach(struct attachments *attachments, const struct event *event,
		    const struct kprobe_hook *hook, const struct kprobe_targets *targets,
		    const char *reloaded, struct error *err);
