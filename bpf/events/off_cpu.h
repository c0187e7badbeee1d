/* -e off-cpu: a span from when a thread leaves its CPU until it runs again. */
#pragma once

#include "core/filter.h"
#include "core/span.h"

const volatile __u32 off_cpu_event = 0;
const volatile __u32 sleep_states = 0;
const volatile __u64 min_sleep_ns = 0;

struct thread_spans sleeps SEC(".maps");
/* Sleeps that began before the run. A map of their own, so that the two writers never meet. */
struct thread_spans early_sleeps SEC(".maps");

#define SLEEPS ((struct span_store){&sleeps, 2 * off_cpu_event})
#define EARLY_SLEEPS ((struct span_store){&early_sleeps, 2 * off_cpu_event + 1})

static __always_inline bool state_is_wanted(bool preempted, __u32 state)
{
	if (preempted || !state)
		return sleep_states & SLEEP_RUNNABLE;
	/* As the kernel reports them. The first is a wait for a spinlock on PREEMPT_RT. */
	if (state & (TASK_RTLOCK_WAIT | TASK_FROZEN))
		return sleep_states & SLEEP_UNINTERRUPTIBLE;
	if (state & TASK_UNINTERRUPTIBLE)
		return sleep_states & (state & TASK_NOLOAD ? SLEEP_IDLE : SLEEP_UNINTERRUPTIBLE);
	return sleep_states & (state & TASK_INTERRUPTIBLE ? SLEEP_INTERRUPTIBLE : SLEEP_STOPPED);
}

static __always_inline bool is_on_cpu(struct task_struct *task)
{
	/* The field's width differs between kernels. */
	return BPF_CORE_READ_BITFIELD_PROBED(task, on_cpu);
}

static __always_inline struct span *sleep_of(struct task_struct *task)
{
	struct span *sleep = find_span(SLEEPS, task);

	return sleep ? sleep : find_span(EARLY_SLEEPS, task);
}

static __always_inline void begin_sleep(void *ctx, struct task_struct *task, bool preempted,
					__u32 state, __u64 now, __u64 entry_frame)
{
	if (!task->pid || (!preempted && state & TASK_DEAD) || !is_wanted())
		return;

	/* Even in a state that is not wanted, so that it hides an early sleep. */
	struct span *sleep = make_span(SLEEPS, task);

	if (state_is_wanted(preempted, state))
		begin_span(ctx,
			   (struct hit){TRIGGER_SWITCH, off_cpu_event, .entry_frame = entry_frame},
			   task, sleep, now);
}

static __noinline void switch_tasks(__u64 *args, __u64 entry_frame)
{
	__u64 now = bpf_ktime_get_ns();

	begin_sleep(args, (struct task_struct *)args[1], args[0], args[3], now, entry_frame);

	struct task_struct *next = (struct task_struct *)args[2];
	struct span *sleep = next->pid ? sleep_of(next) : NULL;

	if (sleep)
		end_span(sleep, now, min_sleep_ns);
	/* An early sleep keeps its spare, since find_sleepers may still be writing there. */
	return_spare(SLEEPS, next);
}

SEC("tp_btf/sched_switch")
int on_switch(__u64 *args)
{
	if (running)
		switch_tasks(args, frame_of_entry_point());
	return 0;
}

SEC("iter.s/task")
int find_sleepers(struct bpf_iter__task *ctx)
{
	struct task_struct *task = ctx->task;
	__u32 state = task ? task->__state : TASK_DEAD;

	if (state & TASK_DEAD || is_on_cpu(task) || !state_is_wanted(false, state) ||
	    !is_target(task))
		return 0;

	struct span *sleep = make_span(EARLY_SLEEPS, task);

	if (!sleep)
		lose(off_cpu_event, LOSS_NO_MEMORY, 1, 0);
	/* The walk starts again after a thread whose memory hangs. */
	if (!sleep || sleep->sample.id)
		return 0;
	if (!take_early_span(task, off_cpu_event, sleep))
		return STOP_VISITING;
	/* A thread that woke meanwhile gave a torn stack, and is not asleep. */
	if (!is_on_cpu(task))
		open_span(sleep, 0);
	return 0;
}

SEC("iter/task")
int count_sleepers(struct bpf_iter__task *ctx)
{
	struct task_struct *task = ctx->task;
	struct span *sleep = task ? sleep_of(task) : NULL;

	if (sleep && !is_on_cpu(task))
		count_span_so_far(sleep, min_sleep_ns);
	return 0;
}
