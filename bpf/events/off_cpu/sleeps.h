/* Where each thread's wait and its waker are kept, and what kind of wait it is. */
#pragma once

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
	wait->cpu_time_ns = task->se.sum_exec_runtime;
	if (!blocked_state)
		become_runnable(wait, task, now);
	/* The waker holds a lock of this thread's, under which it must not allocate. */
	if (with_wakers && sleep_states != SLEEP_RUNNABLE)
		make_span(WAKINGS, task);
}

static __always_inline bool is_open(const struct span *sleep)
{
	return sleep && sleep->counted_until_ns;
}

static __always_inline bool is_blocked(struct span *sleep)
{
	return is_open(sleep) && !wait_in(sleep)->runnable_ns;
}
