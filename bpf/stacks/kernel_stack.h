/* Takes the current kernel stack: by cached rules where they are exact, else from the kernel. */
#pragma once

#include "stacks/unwind/proof.h"
#include "stacks/unwind/start.h"

/* Prime, so that no loop in the workload keeps in step with it. */
#define SPOT_CHECK_INTERVAL 1021

/* By context: the kernel's version of a stack that is being checked. */
PERCPU_ARRAY(second_opinions, struct sample, CONTEXTS_PER_CPU);

/* Records what a stack helper returned: a size in bytes, or an error. */
static __always_inline void note_depth(struct sample_key *key, __u8 *depth, long bytes)
{
	if (bytes < 0)
		key->flags |= SAMPLE_UNREADABLE;
	else
		*depth = (__u64)bytes / sizeof(__u64);
}

static __always_inline bool is_whole(const struct sample *kernels)
{
	return kernels->key.parts[PART_KERNEL].depth &&
	       kernels->key.parts[PART_KERNEL].depth < settings.max_frames;
}

/* Takes the stack with the kernel's unwinder. False if it is empty or cut short. */
static __always_inline bool ask_kernel(void *ctx, struct sample *sample)
{
	struct sample_key *key = &sample->key;

	key->parts[PART_KERNEL].depth = 0;
	note_depth(key, &key->parts[PART_KERNEL].depth,
		   bpf_get_stack(ctx, sample->frames[PART_KERNEL],
				 sizeof(sample->frames[PART_KERNEL]), 0));
	return is_whole(sample);
}

static __always_inline void note_disagreement(const struct context *context)
{
	context->counters->unwound_mismatched++;
	if (!unwinder_settings.verify)
		unwinder_state.phase = UNWINDER_OFF;
}

static __always_inline bool passes_spot_check(void *ctx, const struct context *context,
					      const struct sample *sample)
{
	if (!unwinder_settings.verify &&
	    (__u32)context->counters->unwound_cached % SPOT_CHECK_INTERVAL)
		return true;

	__u32 index = context->index;
	struct sample *kernels = bpf_map_lookup_elem(&second_opinions, &index);

	if (!kernels || !ask_kernel(ctx, kernels))
		return false;
	if (stacks_agree(sample, kernels))
		return true;
	note_disagreement(context);
	return false;
}

/* A perf sample can interrupt any instruction, so its first rule would rarely be cached. */
static __always_inline bool cache_serves(enum trigger trigger)
{
	return HAS_ORC && trigger != TRIGGER_CLOCK && trigger != TRIGGER_COUNTER &&
	       unwinder_settings.enabled && unwinder_state.phase != UNWINDER_OFF;
}

/* After a failed walk: counts why, and learns missing rules. False if the stacks disagree. */
__noinline bool learn_from_kernel(struct walk *walk, __u64 first, const struct sample *kernels,
				  __u64 reason)
{
	enum walk_outcome lesson = WALK_NOT_TRIED;

	if (!unwinder_settings.enabled || !walk || !kernels)
		return true;
	if (reason == WALK_NEEDS_RULE && is_whole(kernels))
		lesson = learn_rules(walk, first, kernels);
	else if (reason == WALK_NEEDS_RULE && kernels->key.parts[PART_KERNEL].depth)
		lesson = WALK_TOO_DEEP;
	if (lesson > WALK_NEEDS_RULE)
		reason = lesson;
	barrier_var(reason);
	if (reason < WALK_OUTCOMES)
		unwinder_state.left_to_kernel[reason]++;
	return lesson != WALK_DISAGREES;
}

/* True if every frame is known to be core text, whose names do not depend on the time. */
static __always_inline bool take_kernel_stack(void *ctx, enum trigger trigger,
					      const struct context *context, struct sample *sample)
{
	enum walk_outcome outcome = WALK_NOT_TRIED;
	struct walk walk;
	__u64 first = 0;

	if (trigger >= TRIGGER_USDT)
		return true;
	if (cache_serves(trigger)) {
		struct stack_copy *copy = empty_stack_copy(context->index);

		if (start_walk(ctx, trigger, context->entry_frame, &walk, copy)) {
			/* start_at_probe() added one to the address. */
			first = walk.ip - (trigger == TRIGGER_KPROBE);
			outcome = walk_stack(&walk, sample, copy);
		}
	}
	if (outcome == WALK_COMPLETE) {
		sample->frames[PART_KERNEL][0] = first;
		sample->key.parts[PART_KERNEL].depth = walk.depth;
		if (passes_spot_check(ctx, context, sample)) {
			context->counters->unwound_cached++;
			return !(walk.rule_flags & RULE_OUTSIDE_CORE);
		}
	}
	context->counters->unwound_kernel++;
	ask_kernel(ctx, sample);
	if (outcome >= WALK_NEEDS_RULE && !learn_from_kernel(&walk, first, sample, outcome))
		note_disagreement(context);
	return false;
}

/* WALK_COMPLETE if the ORC encoding being tried reproduces the stack of this system call. */
static __noinline enum walk_outcome prove_on_this_stack(void *ctx, __u64 entry_frame)
{
	__u32 zero = 0;
	struct sample *kernels = bpf_map_lookup_elem(&second_opinions, &zero);
	struct walk walk;

	if (!HAS_ORC || !kernels)
		return WALK_NOT_TRIED;
	if (!ask_kernel(ctx, kernels))
		return kernels->key.parts[PART_KERNEL].depth ? WALK_TOO_DEEP : WALK_NOT_TRIED;
	start_above_frame(&walk, entry_frame, NULL);
	return learn_rules(&walk, walk.ip, kernels);
}
