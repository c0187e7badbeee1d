/*
 * Serves syscalls:* events from perf's raw_syscalls:* tracepoints, by number. That is for kernels
 * that would preempt a program on the events' own tracepoints; see collect/questions.h.
 */
#pragma once

#include "collect/attachments.h"
#include "collect/questions.h"

struct syscall_dispatch {
	uint32_t tracepoint_ids[SYSCALL_DIRECTIONS]; /* of raw_syscalls:*; 0 where not needed */
	struct kernel_lookup numbers;
	VEC(int) perf_events; /* kept to the end, since closing one takes a grace period */
};

/* Before the load. False if the event has to be attached to its own tracepoint. */
bool syscall_dispatch_add(struct syscall_dispatch *dispatch, struct profile_bpf *bpf,
			  const struct event *event, uint32_t tracepoint_id);
bool syscall_dispatch_attach(const struct syscall_dispatch *dispatch,
			     struct attachments *attachments, struct error *err);
void syscall_dispatch_close(struct syscall_dispatch *dispatch);
