/*
 * A wait is one span with up to three parts, in this order: blocked, throttled, and on the run
 * queue. The parts meet end to end, so each moment is in exactly one.
 */
#pragma once

#include "core/span.h"
#include "events/off_cpu/throttling.h"

const volatile __u32 sleep_states = 0;
const volatile __u64 min_sleep_ns = 0;
const volatile bool with_wakers = false;

/* In a span's `details`. */
struct wait {
	__u64 runnable_ns; /* 0 while it is blocked */
	__u64 blocked_state; /* enum sleep_state; 0 if it was runnable from the start */
	__u64 cpu_time_ns; /* of the thread, when it left its CPU */
	struct throttle_mark throttling;
};

_Static_assert(sizeof(struct wait) <= sizeof(((struct span *)0)->details), "it must fit");

static __always_inline struct wait *wait_in(struct span *span)
{
	return (struct wait *)span->details;
}

static __always_inline void become_runnable(struct wait *wait, struct task_struct *task, __u64 now)
{
	mark_throttling(&wait->throttling, task);
	barrier();
	wait->runnable_ns = now;
}

static __always_inline bool has_used_cpu_since(const struct wait *wait, struct task_struct *task)
{
	return task->se.sum_exec_runtime != wait->cpu_time_ns;
}

/*
 * When a thread got the CPU that it has, by the time that it has run since. That is on the
 * scheduler's clock, so it must not take the end back past what is known of the wait.
 */
static __always_inline __u64 estimated_end(const struct wait *wait, struct task_struct *task,
					   __u64 since, __u64 now)
{
	__u64 end = now - (task->se.sum_exec_runtime - wait->cpu_time_ns);
	__u64 known = wait->runnable_ns > since ? wait->runnable_ns : since;

	return end > known ? end : known + 1;
}

/* The stretch of a wait that is being counted: from `since_ns` to `now_ns`. */
struct stretch {
	struct context context;
	struct sample *sample;
	struct span_copy *copy;
	const struct wait *wait;
	__u64 began_ns; /* of the wait; 0 if that was before the run */
	__u64 since_ns, now_ns;
	bool is_last;
	bool is_asleep; /* it is counted from outside */
};

struct wait_part {
	__u64 from_ns, until_ns;
	const struct sample *other;
	__u8 flags;
	bool is_over;
};

/* A tally without its pointers, which cannot be passed to a global function in a struct. */
struct part_tally {
	__u64 weight_ns, length_ns;
	__u32 cpu;
	__u8 half, flags;
	bool is_in_switch;
};

/*
 * Global, so that the verifier reads it once: three times over is too much for Linux 6.1. Gives the
 * number of hits that are now seen, which is 0 if --during holds it.
 */
__noinline int store_wait_part(const struct part_tally *part, const struct sample *sample,
			       const struct sample *other)
{
	if (!part || !sample ||
	    (calls_are_chosen() && hold_hit(sample, with_wakers ? other : NULL, part->weight_ns,
					    part->length_ns, part->flags)))
		return 0;
	store_tally(part->cpu, part->half,
		    &(struct tally){sample, part->weight_ns, part->length_ns,
				    .is_unfinished = !part->length_ns, .flags = part->flags,
				    .other = with_wakers ? other : NULL,
				    .is_in_scheduler = part->is_in_switch});
	return 1;
}

/* What is before the stretch has been counted. A part is a hit once it is over. */
static __always_inline void count_wait_part(const struct stretch *stretch, struct wait_part part)
{
	const struct context *context = &stretch->context;
	__u64 from = part.from_ns > run_start_ns ? part.from_ns : run_start_ns;
	__u64 since = from > stretch->since_ns ? from : stretch->since_ns, until = part.until_ns;
	/* Its length is not known, so no minimum leaves it out. */
	bool began_early = !stretch->began_ns && from == run_start_ns;

	if (settings.timeline)
		stretch->sample->part_ended_ns = until;
	if (since >= until || (min_sleep_ns && !began_early && until - from < min_sleep_ns))
		return;
	if (settings.copy_chunks)
		part.flags |= claim_copy(stretch->copy, stretch->sample, until - from,
					 stretch->is_asleep);
	context->counters->seen += store_wait_part(
		&(struct part_tally){until - since, part.is_over ? until - from : 0, context->cpu,
				     context->half, part.flags, !stretch->is_asleep},
		stretch->sample, part.other);
}

/* A sample that is only a thread's name. `task` is NULL if that is not known. */
static __always_inline const struct sample *name_only(struct sample *sample,
						      struct task_struct *task)
{
	const __u64 *words = (const __u64 *)sample->key.comm;

	sample->key = (struct sample_key){};
	if (task)
		read_comm(task, sample->key.comm);
	else
		__builtin_memcpy(sample->key.comm, "[unknown]", sizeof("[unknown]"));
	sample->id = mix(mix(settings.hash_seed, words[0]), words[1]);
	return sample;
}

/*
 * `waker` is NULL where that is not known, and so is `holder`, the thread that has the CPU.
 * `scratch` is overwritten once the waker has been counted, so the two may be the same.
 */
static __always_inline void count_stretch(const struct stretch *stretch, struct task_struct *task,
					  const struct sample *waker, struct task_struct *holder,
					  struct sample *scratch)
{
	const struct wait *wait = stretch->wait;
	__u64 now = stretch->now_ns;
	__u64 runnable = wait->runnable_ns && wait->runnable_ns < now ? wait->runnable_ns : now;

	if (wait->blocked_state & sleep_states)
		count_wait_part(stretch, (struct wait_part){stretch->began_ns, runnable, waker,
							    with_wakers ? SAMPLE_WOKEN : 0,
							    stretch->is_last || wait->runnable_ns});
	if (!(sleep_states & SLEEP_RUNNABLE) || runnable == now)
		return;

	__u64 queued = runnable + throttled_ns(&wait->throttling, task, now - runnable);

	if (queued != runnable)
		count_wait_part(stretch,
				(struct wait_part){runnable, queued, NULL, SAMPLE_THROTTLED,
						   stretch->is_last || queued < now});

	const struct sample *behind = with_wakers ? name_only(scratch, holder) : NULL;

	count_wait_part(stretch,
			(struct wait_part){queued, now, behind, SAMPLE_QUEUED, stretch->is_last});
}

/* When `task` gets the CPU from `holder`. */
static __always_inline void end_wait(struct span *span, struct task_struct *task,
				     const struct sample *waker, struct task_struct *holder,
				     __u64 now)
{
	__u64 since = __sync_lock_test_and_set(&span->counted_until_ns, 0);
	struct stretch stretch;

	if (!since || since >= now)
		return;
	if (!claim_context(&stretch.context)) {
		lose(span->sample.key.event, LOSS_NESTING, 1, now - since);
		return;
	}
	stretch.sample = &span->sample;
	stretch.wait = wait_in(span);
	stretch.began_ns = span->began_ns;
	stretch.since_ns = since;
	stretch.now_ns = now;
	stretch.is_last = true;
	stretch.is_asleep = false;
	stretch.copy = &span->copy;
	count_stretch(&stretch, task, waker, holder, stretch.context.sample);
	release_context(&stretch.context);
}

/* Counts an open wait up to now, from any CPU, so that it shows in each window that it fills. */
static __always_inline void count_wait_so_far(struct span *span, struct task_struct *task,
					      const struct sample *waker,
					      struct task_struct *holder)
{
	struct stretch stretch;

	if (!claim_context(&stretch.context))
		return;

	__u32 index = stretch.context.index;
	struct sample *second = bpf_map_lookup_elem(&second_opinions, &index);
	__u64 since = stretch.since_ns = __sync_fetch_and_add(&span->counted_until_ns, 0);
	__u64 now = stretch.now_ns = bpf_ktime_get_ns();

	stretch.is_last = run_is_ending;
	stretch.is_asleep = true;
	stretch.copy = &span->copy;

	/* The copies are whole if the swap shows that the wait has not ended since. */
	struct wait wait = *wait_in(span);

	stretch.sample = stretch.context.sample;
	stretch.wait = &wait;
	stretch.began_ns = span->began_ns;
	bpf_probe_read_kernel(stretch.context.sample, sizeof(span->sample), &span->sample);
	if (second && waker)
		bpf_probe_read_kernel(second, sizeof(*second), waker);

	if (is_on_cpu(task))
		now = stretch.now_ns = estimated_end(&wait, task, since, now);

	/* A part that is too short so far is left for later, when all of it may count. */
	__u64 part_began = wait.runnable_ns ?: stretch.began_ns;

	if (min_sleep_ns && part_began > run_start_ns && now - part_began < min_sleep_ns)
		now = stretch.now_ns = part_began;
	if (second && since && since < now && is_in_kept_call(stretch.sample) &&
	    __sync_val_compare_and_swap(&span->counted_until_ns, since,
					stretch.is_last ? 0 : now) == since)
		count_stretch(&stretch, task, waker && wait.runnable_ns ? second : NULL, holder,
			      second);
	release_context(&stretch.context);
}
