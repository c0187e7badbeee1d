/* The ways from a perf event to its timer and to the system calls' tracepoints. */
#pragma once

#include "module.h"

#include <linux/types.h>

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct hrtimer {
	__s64 _softexpires;
};

struct hw_perf_event {
	struct hrtimer hrtimer;
};

struct syscall_metadata {
	int syscall_nr;
	struct trace_event_call *enter_event, *exit_event;
};

struct trace_event {
	int type; /* its ID in tracefs */
};

struct trace_event_call {
	struct list_head list;
	struct trace_event event;
	void *data;
};

struct perf_event {
	struct hw_perf_event hw;
	struct trace_event_call *tp_event;
};

struct bpf_perf_event_data_kern {
	struct perf_event *event;
};

#pragma clang attribute pop
