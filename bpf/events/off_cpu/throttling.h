/*
 * How much of a wait for a CPU was a cgroup's CPU limit. No tracepoint tells, but the scheduler
 * adds up how long it has throttled each cgroup on each CPU, also on behalf of an ancestor.
 *
 * Before Linux 6.18 it holds back a cgroup's whole queue, and so every thread in it. From then on
 * it holds back each thread as it returns to user mode, and says so in the thread.
 */
#pragma once

#include "core/environment.h"
#include "scheduler.h"

/* Taken when a thread starts to wait for a CPU. */
struct throttle_mark {
	struct cfs_rq *queue; /* NULL if no limit can hold the thread during this wait */
	__u64 clock_ns;
};

static __always_inline bool throttles_threads(struct task_struct *task)
{
	return bpf_core_field_exists(task->throttled);
}

static __always_inline bool kernel_throttles(void)
{
	return bpf_core_field_exists(((struct cfs_rq *)0)->throttled_clock_pelt);
}

/* By plain loads, which spares the threads that have no limit all the rest. */
static __always_inline bool was_ever_throttled(struct cfs_rq *queue)
{
	if (bpf_core_field_exists(queue->throttled_clock_self))
		return queue->throttled_clock_self | queue->throttled_clock_self_time;
	return queue->throttled_clock_pelt;
}

/* A clock that runs while the queue is throttled. */
static __noinline __u64 throttled_clock(struct cfs_rq *queue)
{
	struct rq *cpu = BPF_CORE_READ(queue, rq);

	if (bpf_core_field_exists(queue->throttled_clock_self)) {
		__u64 since = BPF_CORE_READ(queue, throttled_clock_self);

		return BPF_CORE_READ(queue, throttled_clock_self_time) +
		       (since ? BPF_CORE_READ(cpu, clock) - since : 0);
	}

	/* This one runs slow while the CPU does other work at less than its full speed. */
	__u64 clock = BPF_CORE_READ(queue, throttled_clock_pelt_time);

	if (BPF_CORE_READ(queue, throttle_count))
		clock += BPF_CORE_READ(cpu, clock_pelt) - BPF_CORE_READ(cpu, lost_idle_time) -
			 BPF_CORE_READ(queue, throttled_clock_pelt);
	return clock;
}

static __always_inline void mark_throttling(struct throttle_mark *mark, struct task_struct *task)
{
	*mark = (struct throttle_mark){};
	/* A real-time thread has a queue too, and is not on it. */
	if (!kernel_throttles() || !(throttles_threads(task) ? task->throttled : task->se.on_rq))
		return;

	struct cfs_rq *queue = task->se.cfs_rq;

	mark->queue = queue;
	if (was_ever_throttled(queue))
		mark->clock_ns = throttled_clock(queue);
}

/* Of the `waited_ns` since the mark. A thread that has changed CPUs goes by the first. */
static __always_inline __u64 throttled_ns(const struct throttle_mark *mark,
					  struct task_struct *task, __u64 waited_ns)
{
	if (!kernel_throttles() || !mark->queue)
		return 0;

	struct cfs_rq *queue = task->se.cfs_rq;

	/* It still is, and the clocks of a CPU that idles meanwhile are out of date. */
	if (throttles_threads(task) ? task->throttled : queue->throttle_count)
		return waited_ns;
	if (!was_ever_throttled(queue) && queue == mark->queue)
		return 0;

	__s64 throttled = (__s64)(throttled_clock(mark->queue) - mark->clock_ns);

	return throttled < 0 ? 0 : (__u64)throttled < waited_ns ? throttled : waited_ns;
}
