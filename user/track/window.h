/* One window's profile as it fills: adds each raw sample to it, and keeps its accounts. */
#pragma once

#include "collect/fields.h"
#include "track/cgroup_labels.h"
#include "track/hit_times.h"
#include "track/naming.h"
#include "track/outstanding.h"

/* How many events had a user stack, and how many of those stacks looked incomplete. */
struct user_stack_quality {
	uint64_t taken, cut_short;
};

/* Set `config`, `split_tables` and the namer's first two members, and zero the rest. */
struct window {
	const struct collect_config *config;
	struct namer namer;
	const struct split_tables *split_tables;

	struct profile *profile;
	struct span_stacks span_stacks;
	struct outstanding outstanding;
	struct cgroup_labels cgroups;
	struct user_stack_quality user_stacks;
	struct hit_times times;
	uint64_t idle_hits; /* left out since the last counters, which include them */
	uint64_t *spare_ns; /* by event, for units_convert() */
};

/* Starts a new profile; the one before is the caller's by now. */
bool window_begin(struct window *window, struct error *err);
void window_clear(struct window *window);

void window_add_sample(struct window *window, const struct raw_sample *raw);
/* After the samples that these counters counted. */
void window_add_counters(struct window *window, const struct bpf_counters *counters);

/* In both, `event` may be SEVERAL_EVENTS. Misses are hits that the kernel did not run us for. */
void window_add_loss(struct window *window, uint32_t event, enum loss_reason reason,
		     struct raw_values loss);
void window_add_misses(struct window *window, uint32_t event, uint64_t hits);
/* `doubts` has a bit for each account that is to say so. */
void window_add_doubts(struct window *window, uint64_t doubts);
/*
 * Checks BPF's count of the hits against what has arrived. A shortfall is lost for `reason`. A
 * surplus is added to those seen, and returned.
 */
uint64_t window_settle(struct window *window, enum loss_reason reason);
