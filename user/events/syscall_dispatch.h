/*
 * Serves syscalls:* events from perf's raw_syscalls:* tracepoints, by number. That is for runs with
 * many of them, since the kernel takes a grace period to remove each tracepoint, and for kernels
 * that would preempt a program on the events' own tracepoints; see collect/questions.h.
 */
#pragma once

#include "collect/attachments.h"
#include "collect/questions.h"

struct syscall_dispatch {
	uint32_t tracepoint_ids[SYSCALL_DIRECTIONS]; /* of raw_syscalls:*; 0 where not needed */
	struct syscall_tracepoints *known; /* NULL until the kernel has been asked */
	int perf_event; /* with `known`; kept to the end, since closing it takes a grace period */
};

bool syscall_dispatch_is_possible(void);
/* Whether the run has so many such events that it should not attach to each. */
bool syscall_dispatch_is_quicker(const struct collect_config *config);
/* Before the load. False if the event has to be attached to its own tracepoint. */
bool syscall_dispatch_add(struct syscall_dispatch *dispatch, struct profile_bpf *bpf,
			  const struct event *event, uint32_t tracepoint_id);
bool syscall_dispatch_attach(const struct syscall_dispatch *dispatch,
			     struct attachments *attachments, struct error *err);
void syscall_dispatch_close(struct syscall_dispatch *dispatch);
