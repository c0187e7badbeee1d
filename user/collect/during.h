/* --during: sizes what BPF holds for the threads that are inside calls, and looks into it. */
#pragma once

#include "collect/config.h"
#include "collect/programs.h"

/* Does nothing without --during. */
void during_prepare(struct profile_bpf *bpf, const struct collect_config *config);

static inline bool during_holds_stacks(const struct profile_bpf *bpf)
{
	return bpf->rodata->hold_page_count;
}

/* Adds the parts of every held record. Call it after listing the spans, which end up there. */
bool during_list_held_stacks(const struct profile_bpf *bpf, held_stacks *held, struct error *err);
