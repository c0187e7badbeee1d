/* Attaches to the functions that a kprobe event matched. */
#pragma once

#include "events/events.h"

struct kprobe_links;

/* Whether to load the program for kprobe.multi, which then works for nothing else. */
bool kprobes_have_multi(void);

/* Whether there is either way to attach. The error suggests what to use instead. */
bool kprobes_are_available(struct error *err);

/* Loaded programs, or -1: the first for kprobe.multi, the second for perf-event kprobes. */
struct kprobe_programs {
	int multi_fd, single_fd;
};

/* Warns of the functions that the kernel refuses, and fails if that is all of them. */
struct kprobe_links *kprobes_attach(const struct event *event, struct kprobe_programs programs,
				    uint64_t cookie, const struct warnings *warnings,
				    struct error *err);
void kprobes_detach(struct kprobe_links *links);
