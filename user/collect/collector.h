/* Loads the BPF object, points it at its targets and attaches the events. It knows no profile. */
#pragma once

#include "collect/count_tables.h"
#include "collect/fields.h"
#include "collect/targets.h"

/* False stops the reading for now. */
typedef bool stack_copy_fn(void *context, const struct raw_sample *sample);

/* Set `config`, `on_copy` and `context`, and zero the rest. It must not move afterwards. */
struct collector {
	const struct collect_config *config;
	stack_copy_fn *on_copy;
	void *context;

	struct profile_bpf *bpf;
	id_list online; /* when it was opened */
	target_keys targets;
	struct attachments attachments;
	struct tables tables;
	struct split_tables split_tables;
	struct ring_buffer *wakeups; /* BPF writes here when a table fills or a CPU comes up */
	struct ring_buffer *copies; /* samples whose user stacks are unwound by DWARF */
};

/* In this order. The caller loads `bpf` before attaching, and then adds each CPU. */
bool collector_open(struct collector *collector, bool direct_loads, struct error *err);
bool collector_attach(struct collector *collector, struct error *err);
/* Again, too, when the CPU has been offline. */
bool collector_add_cpu(struct collector *collector, int cpu, struct error *err);
bool collector_start(struct collector *collector, uint64_t now_ns, struct error *err);
/* Lets the events notice probes that have died. */
void collector_watch(struct collector *collector);
/* Has the events count what they still hold. `is_last` then ends the counting. */
void collector_flush(struct collector *collector, bool is_last);
void collector_close(struct collector *collector);
