/* Keeps a segment map of the running kernel up to date. Each claim holds a code_segment. */
#pragma once

#include "resolve/kernel/code_segment.h"
#include "resolve/kernel/markers.h"
#include "track/code_watch.h"

/* What callers may read. */
struct kernel_view {
	struct segment_map map;
	struct markers markers;
	const struct code_segment *core_text;
	uint64_t ksymbol_records; /* how many have come */
};

struct kernel_watch;

struct kernel_watch *kernel_watch_open(const struct code_watch_setup *setup, struct error *err);
void kernel_watch_close(struct kernel_watch *watch);

const struct kernel_view *kernel_watch_view(const struct kernel_watch *watch);

bool kernel_watch_add_cpu(struct kernel_watch *watch, int cpu, struct error *err);
int kernel_watch_fd(const struct kernel_watch *watch);
bool kernel_watch_update(struct kernel_watch *watch, struct error *err);
void kernel_watch_forget_before(struct kernel_watch *watch, uint64_t time_ns,
				const held_stacks *held);
