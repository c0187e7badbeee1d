/* Builds one profile from what BPF counted: names the stacks, and keeps the accounts. */
#pragma once

#include "collect/cgroups.h"
#include "collect/watchers.h"

/* The keys of `lost` in --stats, and the REASON of a [lost: REASON] frame. */
#define LOST_MAPS_FULL "maps full"
#define LOST_SNAPSHOTS_FULL "stack copies full"
#define LOST_NESTING "nested"
#define LOST_DROPPED "dropped by kernel"
#define LOST_NO_MEMORY "no memory"
#define LOST_STALLED "stalled"
#define LOST_FAILURE "profiler failed"
#define LOST_UNREADABLE "stack unreadable"

/* How whole the user stacks were, in events. */
struct user_stack_quality {
	uint64_t taken, cut_short;
};

struct window {
	const struct collect_config *config;
	struct watchers watchers;
	uint32_t max_frames;

	struct profile *profile;
	struct cgroup_names cgroups;
	struct user_stack_quality user_stacks;
	uint64_t idle_hits;
	uint64_t spare_ns[2]; /* of the clock and of off-CPU time, short of a microsecond */
};

/* Starts a new profile; the one before is the caller's by now. */
bool window_begin(struct window *window, struct error *err);
void window_clear(struct window *window);

void window_add_record(struct window *window, const struct stack_record *record);
void window_add_snapshot(struct window *window, const struct stack_snapshot *snapshot);
/* `event` may be SEVERAL_EVENTS. */
void window_add_loss(struct window *window, uint32_t event, const char *reason, struct loss loss);
/* After the records that these counters counted. */
void window_add_counters(struct window *window, const struct hit_counters *counters);
