/* The CPU clock and perf's counters, which need an event on each CPU. */
#pragma once

#include "collect/config.h"
#include "collect/programs.h"

#include <linux/perf_event.h>

struct sampler {
	int cpu;
	struct bpf_link *link;
};

struct samplers {
	struct profile_bpf *bpf;
	const struct collect_config *config;
	VEC(struct sampler) open;
};

/* perf's cpu-clock and task-clock are the same timer as our own `cpu`. */
bool event_is_clock(const struct event *event);

/* Before the load. */
bool samplers_prepare(struct samplers *samplers, const struct event *event, struct error *err);
bool samplers_add_cpu(struct samplers *samplers, int cpu, struct error *err);
void samplers_close(struct samplers *samplers);

/* Opens the event, and runs the program on it. The link owns both. NULL sets errno. */
struct bpf_link *link_perf_event(const struct bpf_program *program, struct perf_event_attr *attr,
				 int cpu, uint32_t cookie);
