/* -e off-cpu: a span from when a thread leaves its CPU until it runs again, and who woke it. */
#pragma once

#include "core/filter.h"
#include "events/off_cpu/copies.h"
#include "events/off_cpu/sleeps.h"
#include "events/off_cpu/visits.h"

/* For KPROBE_PROF_WITHOUT=switch-ins. */
const volatile bool misses_switch_ins = false;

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

static __always_inline void close_sleep(struct span *sleep, struct task_struct *task,
					struct task_struct *holder, __u64 now)
{
	struct span *waking = waking_of(task);

	end_wait(sleep, task, waker_in(waking), holder, now);
	if (waking) {
		waking->counted_until_ns = 0;
		return_spare(WAKINGS, task);
	}
	/* An early sleep keeps its spare, since find_sleepers may still be writing there. */
	return_spare(SLEEPS, task);
}

static __always_inline void end_sleep(struct task_struct *task, struct task_struct *holder,
				      __u64 now)
{
	struct span *sleep = task->pid ? sleep_of(task) : NULL;

	if (sleep)
		close_sleep(sleep, task, holder, now);
}

/*
 * Some kernels keep a switch from all tracers, which leaves the wait of a running thread open.
 * Global, so that the verifier reads it once.
 */
__noinline int end_missed_sleep(void)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct span *sleep = sleep_of(task);

	if (is_open(sleep))
		close_sleep(sleep, task, NULL,
			    estimated_end(wait_in(sleep), task, sleep->counted_until_ns,
					  bpf_ktime_get_ns()));
	return 0;
}

static __noinline void switch_tasks(__u64 *args, __u64 entry_frame)
{
	struct task_struct *leaving = (struct task_struct *)args[1];
	struct task_struct *arriving = (struct task_struct *)args[2];
	__u64 now = bpf_ktime_get_ns();

	begin_sleep(args, leaving, args[0], args[3], now, entry_frame);
	if (!misses_switch_ins)
		end_sleep(arriving, leaving, now);
}

SEC("tp_btf/sched_switch")
int on_switch(__u64 *args)
{
	struct cpu_state *cpu = running ? state_of_cpu(bpf_get_smp_processor_id()) : NULL;

	if (!cpu)
		return 0;
	if (misses_switch_ins || cpu->last_switched_to != args[1])
		end_missed_sleep();
	cpu->last_switched_to = args[2];
	switch_tasks(args, frame_of_entry_point());
	return 0;
}

/* Linux 6.16. For runs in which a wait must end before its thread changes its stack or its call. */
SEC("raw_tp/sched_exit_tp")
int check_switch_in(void *ctx)
{
	if (running)
		end_missed_sleep();
	return 0;
}

/* Under the run queue's lock, so after the thread's switch; or for a thread that made none. */
SEC("tp_btf/sched_wakeup")
int on_wakeup(__u64 *args)
{
	struct task_struct *task = (struct task_struct *)args[0];
	struct span *sleep = running ? sleep_of(task) : NULL;

	if (is_blocked(sleep) && !is_on_cpu(task)) {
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
