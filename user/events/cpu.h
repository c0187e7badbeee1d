/* -e cpu, and what it shares with counters: sampling by one perf event on each CPU. */
#pragma once

#include "events/kind.h"

extern const struct event_kind cpu_kind;

bool sampler_prepare(struct attachments *attachments, const struct event *event,
		     struct bpf_program *program, struct error *err);
bool sampler_attach(struct attachments *attachments, const struct event *event,
		    const struct bpf_program *program, struct perf_event_attr attr, int cpu,
		    struct error *err);
