/* Chooses the programs that the events need, and attaches them. */
#pragma once

#include "collect/config.h"
#include "collect/programs.h"

struct triggers;

/* Before the load. */
struct triggers *triggers_new(struct profile_bpf *bpf, const struct collect_config *config,
			      struct error *err);
void triggers_free(struct triggers *triggers);

/* After it: all but the clock and the counters, which go on each CPU. */
bool triggers_attach(struct triggers *triggers, struct error *err);
/* Again, too, when the CPU has been offline. */
bool triggers_add_cpu(struct triggers *triggers, int cpu, struct error *err);

#define SEVERAL_EVENTS UINT32_MAX
typedef void missed_hits_fn(void *context, uint32_t event, uint64_t hits);

/*
 * The hits since the last call that the kernel skipped, because a program was already running. A
 * NULL `handle` drops them.
 */
void triggers_take_misses(struct triggers *triggers, missed_hits_fn *handle, void *context);
