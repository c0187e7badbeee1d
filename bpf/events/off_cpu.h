/* -e off-cpu: a span from when a thread leaves its CPU until it runs again, and who woke it. */
#pragma once

#include "core/filter.h"
#include "events/off_cpu/copies.h"
#include "events/off_cpu/wait.h"

const volatile __u32 off_cpu_event = 0;

struct thread_spans sleeps SEC(".maps");
/* Sleeps that began before the run. A map of their own, so that the two writers never meet. */
struct thread_spans early_sleeps SEC(".maps");
/* With --wakers: a span that the waker begins in the thread that it wakes, only for its stack. */
struct thread_spans wakings SEC(".maps");

#define SLEEPS ((struct span_store){&sleeps, 2 * off_cpu_event})
#define EARLY_SLEEPS ((struct span_store){&early_sleeps, 2 * off_cpu_event + 1})
#define WAKINGS ((struct span_store){&wakings, ~off_cpu_event})

static __always_inline enum sleep_state sleep_state_of(__u32 state)
{
	/* As the kernel reports them. The first is a wait for a spinlock on PREEMPT_RT. */
	if (state & (TASK_RTLOCK_WAIT | TASK_FROZEN))
		return SLEEP_UNINTERRUPTIBLE;
	if (state & TASK_UNINTERRUPTIBLE)
		return state & TASK_NOLOAD ? SLEEP_IDLE : SLEEP_UNINTERRUPTIBLE;
	return state & TASK_INTERRUPTIBLE ? SLEEP_INTERRUPTIBLE : SLEEP_STOPPED;
}

/* 0 for a thread that is runnable. */
static __always_inline enum sleep_state blocked_state_of(bool is_runnable, __u32 state)
{
	return unknown_to_verifier(is_runnable ? 0 : sleep_state_of(state));
}

static __always_inline struct span *sleep_of(struct task_struct *task)
{
	struct span *sleep = find_span(SLEEPS, task);

	return sleep ? sleep : find_span(EARLY_SLEEPS, task);
}

static __always_inline struct span *waking_of(struct task_struct *task)
{
	return with_wakers ? find_span(WAKINGS, task) : NULL;
}

static __always_inline const struct sample *waker_in(const struct span *waking)
{
	return waking && waking->counted_until_ns ? &waking->sample : NULL;
}

/* Any wait may end on the run queue. */
static __always_inline bool wait_is_wanted(enum sleep_state blocked_state)
{
	return sleep_states & (blocked_state | SLEEP_RUNNABLE);
}

/* Before its span is opened. */
static __always_inline void prepare_wait(struct span *sleep, struct task_struct *task,
					 enum sleep_state blocked_state, __u64 now)
{
	struct wait *wait = wait_in(sleep);

	wait->blocked_state = blocked_state;
	wait->runnable_ns = 0;
	if (!blocked_state)
		become_runnable(wait, task, now);
	/* The waker holds a lock of this thread's, under which it must not allocate. */
	if (with_wakers && sleep_states != SLEEP_RUNNABLE)
		make_span(WAKINGS, task);
}

static __always_inline void begin_sleep(void *ctx, struct task_struct *task, bool preempted,
					__u32 state, __u64 now, __u64 entry_frame)
{
	if (!task->pid || (!preempted && state & TASK_DEAD) || !is_wanted())
		return;

	/* Even in a state that is not wanted, so that it hides an early sleep. */
	struct span *sleep = make_span(SLEEPS, task);
	/* A thread with a signal pending stays runnable, whatever `state` it asked for. */
	enum sleep_state blocked_state =
		blocked_state_of(preempted || !state || !task->__state, state);

	if (!wait_is_wanted(blocked_state))
		return;
	if (sleep)
		prepare_wait(sleep, task, blocked_state, now);
	begin_span(ctx, (struct hit){TRIGGER_SWITCH, off_cpu_event, .entry_frame = entry_frame},
		   task, sleep, now);
}

static __always_inline void end_sleep(struct task_struct *task, struct task_struct *holder,
				      __u64 now)
{
	struct span *sleep = task->pid ? sleep_of(task) : NULL;

	if (!sleep)
		return;

	struct span *waking = waking_of(task);

	end_wait(sleep, task, waker_in(waking), holder, now);
	if (waking) {
		waking->counted_until_ns = 0;
		return_spare(WAKINGS, task);
	}
	/* An early sleep keeps its spare, since find_sleepers may still be writing there. */
	return_spare(SLEEPS, task);
}

static __noinline void switch_tasks(__u64 *args, __u64 entry_frame)
{
	__u64 now = bpf_ktime_get_ns();

	begin_sleep(args, (struct task_struct *)args[1], args[0], args[3], now, entry_frame);
	end_sleep((struct task_struct *)args[2], (struct task_struct *)args[1], now);
}

SEC("tp_btf/sched_switch")
int on_switch(__u64 *args)
{
	if (running)
		switch_tasks(args, frame_of_entry_point());
	return 0;
}

static __always_inline bool is_blocked(struct span *sleep)
{
	return sleep && sleep->counted_until_ns && !wait_in(sleep)->runnable_ns;
}

/* Under the run queue's lock, so after the thread's switch; or for a thread that made none. */
SEC("tp_btf/sched_wakeup")
int on_wakeup(__u64 *args)
{
	struct task_struct *task = (struct task_struct *)args[0];
	struct span *sleep = running ? sleep_of(task) : NULL;

	if (is_blocked(sleep)) {
		become_runnable(wait_in(sleep), task, bpf_ktime_get_ns());
		return 0;
	}

	struct span *waking = waking_of(task);

	if (waking)
		waking->counted_until_ns = 0;
	return 0;
}

/* A new thread waits for its first CPU, with no stack yet. */
SEC("tp_btf/sched_wakeup_new")
int on_new_thread(__u64 *args)
{
	struct task_struct *task = (struct task_struct *)args[0];

	if (!running || during_choice || !is_target(task))
		return 0;

	struct span *sleep = make_span(SLEEPS, task);
	__u64 now = bpf_ktime_get_ns();

	if (!sleep) {
		lose(off_cpu_event, LOSS_NO_MEMORY, 1, 0);
		return 0;
	}
	start_sample(task, off_cpu_event, &sleep->sample);
	finish_sample(task, &sleep->sample, now);
	prepare_wait(sleep, task, 0, now);
	open_span(sleep, now);
	return 0;
}

static __noinline void take_waker(__u64 *args, __u64 entry_frame)
{
	struct task_struct *task = (struct task_struct *)args[0];
	struct task_struct *waker = bpf_get_current_task_btf();
	struct span *waking = task == waker ? NULL : find_span(WAKINGS, task);
	struct context context = {.entry_frame = entry_frame};

	if (!waking || !is_in_call(task) || !claim_context(&context))
		return;

	__u64 now = bpf_ktime_get_ns();

	take_span_stack(args, (struct hit){TRIGGER_RAW_TRACEPOINT, off_cpu_event}, waker, &context,
			&waking->sample);
	if (!waker->pid)
		waking->sample.key.flags |= SAMPLE_IDLE;
	finish_sample(NULL, &waking->sample, now);
	open_span(waking, now);
	release_context(&context);
}

/* In the waker, and perhaps before the thread has left its CPU. on_wakeup always follows. */
SEC("tp_btf/sched_waking")
int on_waking(__u64 *args)
{
	if (running)
		take_waker(args, frame_of_entry_point());
	return 0;
}

SEC("iter.s/task")
int find_sleepers(struct bpf_iter__task *ctx)
{
	struct task_struct *task = ctx->task;
	__u32 state = task ? task->__state : TASK_DEAD;
	enum sleep_state blocked_state = blocked_state_of(!state || state & TASK_WAKING, state);

	if (state & (TASK_DEAD | TASK_NEW) || is_on_cpu(task) || !wait_is_wanted(blocked_state) ||
	    !is_target(task) || !is_in_call(task))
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
	if (is_on_cpu(task))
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

	if (sleep && !is_on_cpu(task))
		count_wait_so_far(sleep, task, waker_in(waking_of(task)), holder_of_cpu(task));
	return 0;
}
