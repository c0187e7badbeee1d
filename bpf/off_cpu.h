/* Takes a thread's stack as it leaves the CPU, and counts the time when it comes back. */
#pragma once

#include "count.h"
#include "filter.h"
#include "sample.h"
#include "sleep_storage.h"

volatile __u64 run_start_ns = 0;

static __always_inline bool state_is_wanted(bool preempted, __u32 state)
{
	if (preempted || !state)
		return settings.sleep_states & SLEEP_RUNNABLE;
	/* As the kernel reports them. The first is a wait for a spinlock on PREEMPT_RT. */
	if (state & (TASK_RTLOCK_WAIT | TASK_FROZEN))
		return settings.sleep_states & SLEEP_UNINTERRUPTIBLE;
	if (state & TASK_UNINTERRUPTIBLE)
		return settings.sleep_states &
		       (state & TASK_NOLOAD ? SLEEP_IDLE : SLEEP_UNINTERRUPTIBLE);
	return settings.sleep_states &
	       (state & TASK_INTERRUPTIBLE ? SLEEP_INTERRUPTIBLE : SLEEP_STOPPED);
}

static __always_inline bool is_on_cpu(struct task_struct *task)
{
	/* The field's width differs between kernels. */
	return BPF_CORE_READ_BITFIELD_PROBED(task, on_cpu);
}

static __always_inline void begin_sleep(void *ctx, struct task_struct *task, bool preempted,
					__u32 state, __u64 now, __u64 entry_frame)
{
	if (!task->pid || (!preempted && state & TASK_DEAD) || !is_wanted())
		return;

	/* Even in a state that is not wanted, so that it hides an early sleep. */
	struct sleep *sleep = make_sleep(task, false);
	struct context context = {.entry_frame = entry_frame};

	if (!state_is_wanted(preempted, state))
		return;
	if (!sleep) {
		lose(settings.off_cpu_event, LOSS_NO_MEMORY, 1, 0);
		return;
	}
	if (!claim_context(&context)) {
		lose(settings.off_cpu_event, LOSS_NESTING, 1, 0);
		return;
	}
	start_sample(NULL, settings.off_cpu_event, &sleep->sample);
	sleep->sample.key.flags = SAMPLE_UNDER_TRACER;
	if (settings.kernel_stacks)
		take_kernel_stack(ctx, TRIGGER_SWITCH, &context, &sleep->sample);
	if (settings.user_stacks && has_user_side(task))
		take_user_stack(ctx, TRIGGER_SWITCH, &sleep->sample);
	identify_sample(NULL, &sleep->sample);
	sleep->began_ns = now;
	__sync_lock_test_and_set(&sleep->counted_until_ns, now);
	release_context(&context);
}

/* The frames are named as of now: the thread is about to return into them. */
static __always_inline void end_sleep(struct task_struct *task, __u64 now)
{
	struct sleep *sleep = task->pid ? sleep_of(task) : NULL;
	struct context context;

	if (!sleep)
		return;

	__u64 since = __sync_lock_test_and_set(&sleep->counted_until_ns, 0);

	if (!since || since >= now || now - sleep->began_ns < settings.min_sleep_ns)
		return;
	if (!claim_context(&context)) {
		lose(settings.off_cpu_event, LOSS_NESTING, 1, now - since);
		return;
	}
	count_sample(&context, &sleep->sample, now - since, now);
	release_context(&context);
}

static __always_inline void find_early_sleep(struct task_struct *task)
{
	__u32 state = task->__state;

	if (is_on_cpu(task) || state & TASK_DEAD || !state_is_wanted(false, state) ||
	    !is_target(task))
		return;

	struct sleep *sleep = make_sleep(task, true);
	struct registers registers;

	if (!sleep) {
		lose(settings.off_cpu_event, LOSS_NO_MEMORY, 1, 0);
		return;
	}

	struct sample *sample = &sleep->sample;

	start_sample(task, settings.off_cpu_event, sample);
	if (settings.kernel_stacks)
		note_depth(&sample->key, &sample->key.kernel_depth,
			   bpf_get_task_stack(task, sample->kernel, sizeof(sample->kernel), 0));
	if (settings.user_stacks && has_user_side(task)) {
		read_user_registers(task, &registers);
		walk_user_frames(task, &registers, sample);
	}
	identify_sample(task, sample);
	/* Its length is not known, so no minimum leaves it out. */
	sleep->began_ns = 0;
	/* A thread that woke meanwhile gave a torn stack, and is not asleep. */
	if (!is_on_cpu(task))
		__sync_lock_test_and_set(&sleep->counted_until_ns, run_start_ns);
}

/* Counts a sleep up to now, so that it shows in the window that it filled. */
static __always_inline void count_unfinished_sleep(struct task_struct *task)
{
	struct sleep *sleep = sleep_of(task);
	struct context context;

	if (!sleep || is_on_cpu(task) || !claim_context(&context))
		return;

	__u64 since = __sync_fetch_and_add(&sleep->counted_until_ns, 0);
	__u64 now = bpf_ktime_get_ns();

	/* The copy is whole if the swap shows that the thread has not woken since. */
	bpf_probe_read_kernel(context.sample, sizeof(*context.sample), &sleep->sample);
	if (since && since < now && now - sleep->began_ns >= settings.min_sleep_ns &&
	    __sync_val_compare_and_swap(&sleep->counted_until_ns, since, now) == since)
		count_sample(&context, context.sample, now - since, now);
	release_context(&context);
}
