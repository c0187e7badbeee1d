/* Visits to all threads: for the waits from before the run, and those that outlast a window. */
#pragma once

#include "core/filter.h"
#include "events/off_cpu/sleeps.h"

SEC("iter.s/task")
int find_sleepers(struct bpf_iter__task *ctx)
{
	struct task_struct *task = ctx->task;
	__u32 state = task ? task->__state : TASK_DEAD;
	enum sleep_state blocked_state = blocked_state_of(!state || state & TASK_WAKING, state);

	if (state & (TASK_DEAD | TASK_NEW) || is_on_cpu(task) || !wait_is_wanted(blocked_state) ||
	    !is_target(task) || !is_in_call(task))
		return 0;

	__u64 switches = switch_count(task);

	/* This sleep began within the run. */
	if (find_span(SLEEPS, task))
		return 0;

	struct span *sleep = make_span(EARLY_SLEEPS, task);

	if (!sleep)
		lose(off_cpu_event, LOSS_NO_MEMORY, 1, 0);
	/* The walk starts again after a thread whose memory hangs. */
	if (!sleep || sleep->sample.id)
		return 0;
	if (!take_early_span(task, off_cpu_event, sleep))
		return STOP_VISITING;
	/* A thread that woke meanwhile gave a torn stack, and this sleep is over. */
	if (has_run_since(task, switches))
		return 0;
	prepare_wait(sleep, task, blocked_state, run_start_ns);
	open_span(sleep, 0);
	/* Its wake-up may have come before the span was open. The atomic keeps the two in order. */
	__sync_fetch_and_add(&sleep->counted_until_ns, 0);
	if (!*(volatile __u32 *)&task->__state && is_blocked(sleep))
		become_runnable(wait_in(sleep), task, bpf_ktime_get_ns());
	return 0;
}

static __always_inline struct task_struct *holder_of_cpu(struct task_struct *task)
{
	return with_wakers && bpf_core_field_exists(task->se.cfs_rq) ? task->se.cfs_rq->rq->curr
								     : NULL;
}

SEC("iter/task")
int count_sleepers(struct bpf_iter__task *ctx)
{
	struct task_struct *task = ctx->task;
	struct span *sleep = task ? sleep_of(task) : NULL;

	if (!sleep)
		return 0;

	bool is_waiting = !is_on_cpu(task);

	/* A thread whose switch was missed ends its wait at its next one, if there is to be one. */
	if (is_waiting || (run_is_ending && has_used_cpu_since(wait_in(sleep), task)))
		count_wait_so_far(sleep, task, waker_in(waking_of(task)),
				  is_waiting ? holder_of_cpu(task) : NULL);
	return 0;
}
