/*
 * A span begins at one hook and ends at another, and weighs the time in between. It holds the stack
 * of its beginning, with the time and code generation of then, so that the stack gets the names of
 * then. The event kind owns the map that spans are stored in.
 */
#pragma once

#include "core/hit.h"
#include "core/span_storage.h"
#include "stacks/sleeper_stack.h"
#include "stacks/span_copy.h"

/* Set before the last visit to the open spans. */
volatile __u32 run_is_ending = 0;

/* As far as the run has seen it, and never 0. */
static __always_inline __u64 span_length(const struct span *span, __u64 now)
{
	__u64 began_ns = span->began_ns ? span->began_ns : run_start_ns;

	return now > began_ns ? now - began_ns : 1;
}

static __always_inline void open_span(struct span *span, __u64 began_ns)
{
	span->began_ns = began_ns;
	store_after_other_writes(&span->counted_until_ns, began_ns ? began_ns : run_start_ns);
}

static __always_inline void take_span_stack(void *ctx, struct hit hit, struct task_struct *current,
					    const struct context *context, struct sample *sample)
{
	start_sample(NULL, hit.event, sample);
	describe_trigger(ctx, hit.trigger, &sample->key);
	if (settings.kernel_stacks)
		take_kernel_stack(ctx, hit.trigger, context, sample);
	if (settings.user_stacks && has_user_side(current))
		take_user_stack(ctx, hit.trigger, sample);
}

/* With the stack of `current`, the thread that is running. A NULL span found no room. */
static __always_inline void begin_span(void *ctx, struct hit hit, struct task_struct *current,
				       struct span *span, __u64 now)
{
	struct context context = {.entry_frame = hit.entry_frame};

	if (!span || !claim_context(&context)) {
		lose_if_kept(hit.event, span ? LOSS_NESTING : LOSS_NO_MEMORY, 1, 0);
		return;
	}
	take_span_stack(ctx, hit, current, &context, &span->sample);
	if (hit.leaf) {
		span->sample.key.leaf = hit.leaf;
		span->sample.key.flags |= SAMPLE_HAS_LEAF;
	}
	finish_sample(NULL, &span->sample, now);
	expect_copy(span, current);
	open_span(span, now);
	release_context(&context);
}

/*
 * For a span that began before the run, in a thread that is off its CPU. It needs a sleepable
 * program. The caller then opens the span at time 0, which no minimum length leaves out. False if
 * the program has been abandoned.
 */
static __always_inline bool take_early_span(struct task_struct *task, __u32 event,
					    struct span *span)
{
	struct sample *sample = &span->sample;
	struct registers registers;

	start_sample(task, event, sample);
	if (settings.kernel_stacks)
		take_sleeper_stack(task, sample);
	if (settings.user_stacks && has_user_side(task)) {
		read_user_registers(task, &registers);
		if (!walk_user_frames(task, &registers, sample))
			return false;
	}
	finish_sample(task, sample, bpf_ktime_get_ns());
	expect_copy(span, task);
	return true;
}

/* In the span's own thread. */
static __always_inline void end_span(struct span *span, __u64 now, __u64 shortest_ns)
{
	__u64 since = __sync_lock_test_and_set(&span->counted_until_ns, 0);
	struct context context;

	if (!since || now - span->began_ns < shortest_ns)
		return;
	/* Another CPU has just counted the span so far. It is still a hit. */
	if (since > now)
		now = since;
	if (!claim_context(&context)) {
		lose(span->sample.key.event, LOSS_NESTING, 1, now - since);
		return;
	}

	__u64 length = span_length(span, now);
	__u8 flags =
		settings.copy_chunks ? claim_copy(&span->copy, &span->sample, length, false) : 0;

	if (flags)
		send_span_copy(span);
	count_tally(&context, &(struct tally){&span->sample, now - since, length, .flags = flags});
	release_context(&context);
}

/*
 * Counts an open span up to now, from any CPU, so that it shows in each window that it fills. It is
 * a hit only in the window in which it ends, or in which the run does.
 */
static __always_inline void count_span_so_far(struct span *span, __u64 shortest_ns)
{
	struct context context;

	if (!claim_context(&context))
		return;

	__u64 since = __sync_fetch_and_add(&span->counted_until_ns, 0);
	__u64 now = bpf_ktime_get_ns();
	__u64 length_ns = run_is_ending ? span_length(span, now) : 0;

	/* The copy is whole if the swap shows that the span has not ended since. */
	bpf_probe_read_kernel(context.sample, sizeof(*context.sample), &span->sample);
	if (since && since < now && now - span->began_ns >= shortest_ns &&
	    is_in_kept_call(context.sample) &&
	    __sync_val_compare_and_swap(&span->counted_until_ns, since, length_ns ? 0 : now) ==
		    since)
		count_duration(&context, context.sample, now - since, length_ns);
	release_context(&context);
}
