/*
 * The tables that BPF counts in. There are two halves; while one fills, we read the other through
 * mmap, since the kernel drops the events that fire during a map system call.
 */
#pragma once

#include "collect/config.h"
#include "collect/programs.h"
#include "collect/raw_sample.h"

#define LONGEST_WAIT_SECONDS 2

struct tables {
	struct profile_bpf *bpf;
	struct map_view cpu_states, losses;
	size_t cpu_count;
	uint32_t idle_half;
	struct cpu_progress *progress; /* by CPU */
};

/* Before the load. */
void tables_prepare(struct profile_bpf *bpf, const struct collect_config *config,
		    const id_list *online);
/* The size of one table where none is asked for. */
size_t tables_default_size(size_t table_count, bool rate_is_bounded);

bool tables_open(struct tables *tables, struct profile_bpf *bpf, struct error *err);
void tables_close(struct tables *tables);

/*
 * Sends new hits to the other half, and waits until no program is left in this one. False if one
 * outlasted the wait. The half can still be read, but may lack hits that its counters include.
 */
bool tables_switch(struct tables *tables);

/* For settings.tables_are_polled: whether one that is in use is a quarter full. */
bool tables_are_filling(const struct tables *tables);

typedef void raw_sample_fn(void *context, const struct raw_sample *sample);

/* These three empty the half that is not in use. */
bool tables_take_records(struct tables *tables, raw_sample_fn *handle, void *context,
			 struct error *err);
struct bpf_counters tables_take_counters(struct tables *tables);
struct raw_values tables_take_loss(struct tables *tables, uint32_t event, enum loss_reason reason);

struct cpu_presence *tables_presence(struct tables *tables, size_t cpu);
