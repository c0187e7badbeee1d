/* The hooks at which a wait's user stack is copied for DWARF; see stacks/span_copy.h. */
#pragma once

#include "events/off_cpu/sleeps.h"
#include "stacks/span_copy.h"

/* A wait ends in sched_switch, where the memory is still that of the thread before. */
static __always_inline void copy_after_switch(void)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct span *sleep = task->pid ? sleep_of(task) : NULL;

	if (owes_copy(sleep, task))
		send_span_copy(sleep);
}

/* Linux 6.16. */
SEC("raw_tp/sched_exit_tp")
int on_resume(struct bpf_raw_tracepoint_args *ctx)
{
	bool has_switched = (__u8)ctx->args[0];

	if (has_switched)
		copy_after_switch();
	return 0;
}

SEC("kprobe")
int on_finish_task_switch(void *ctx)
{
	copy_after_switch();
	return 0;
}

/* After count_sleepers, for the waits that it has counted. */
SEC("iter.s/task")
int copy_sleepers(struct bpf_iter__task *ctx)
{
	struct task_struct *task = ctx->task;

	return task ? send_sleeper_copy(sleep_of(task), task) : 0;
}
