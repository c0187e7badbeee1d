/* The BPF object that takes and counts stacks. Options are set in it between open and load. */
#pragma once

#include "collect/raw_sample.h"
#include "shared/call_abi.h"
#include "shared/during_abi.h"
#include "shared/remote_reads.h"
#include "shared/unwinder_abi.h"
#include "util/error.h"

#include <stdint.h>

#include "profile.skel.h"

/* Part of a mappable array's values, in our memory. */
struct map_view {
	void *bytes;
	size_t size;
};

/* `offset` is a whole number of pages. */
bool map_view_open(struct map_view *view, const struct bpf_map *map, size_t offset, size_t size,
		   struct error *err);
bool map_view_open_whole(struct map_view *view, const struct bpf_map *map, struct error *err);
void map_view_close(struct map_view *view);

/* With every program switched off, and every map that depends on the options at its smallest. */
struct profile_bpf *programs_open(bool direct_loads, struct error *err);
bool programs_load(struct profile_bpf *bpf, struct error *err);

/* Runs a task iterator: finds the spans that began before the run, or counts the open ones. */
bool programs_visit_tasks(const struct bpf_program *iterator, struct error *err);
/* The same in two steps, which set errno. `held`, unless NULL, gets what is written. */
int task_walk_open(const struct bpf_program *iterator);
bool task_walk_run(int walk, held_stacks *held);

static inline bool programs_hold_stacks(const struct profile_bpf *bpf)
{
	return bpf_program__autoload(bpf->progs.list_held_stacks);
}

bool programs_list_held_stacks(const struct profile_bpf *bpf, held_stacks *held, struct error *err);
