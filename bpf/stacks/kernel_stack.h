/* Takes the current kernel stack: by cached rules where they are exact, else by the kernel's own.
 */
#pragma once

#include "stacks/unwind/proof.h"
#include "stacks/unwind/start.h"

/* Prime, so that no loop in the workload keeps in step with it. */
#define SPOT_CHECK_INTERVAL 1021

/* By context: the kernel's version of a stack that is being checked. */
struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, CONTEXTS_PER_CPU);
	__type(key, __u32);
	__type(value, struct sample);
} second_opinions SEC(".maps");

/* Records what a stack helper returned: a size in bytes, or an error. */
static __always_inline void note_depth(struct sample_key *key, __u8 *depth, long bytes)
{
	if (bytes < 0)
		key->flags |= SAMPLE_UNREADABLE;
	else
		*depth = (__u64)bytes / sizeof(__u64);
}

/* False if it gave nothing, or not all. */
static __always_inline bool ask_kernel(void *ctx, struct sample *sample)
{
	struct sample_key *key = &sample->key;

	key->parts[PART_KERNEL].depth = 0;
	note_depth(key, &key->parts[PART_KERNEL].depth,
		   bpf_get_stack(ctx, sample->frames[PART_KERNEL],
				 sizeof(sample->frames[PART_KERNEL]), 0));
	return key->parts[PART_KERNEL].depth && key->parts[PART_KERNEL].depth < settings.max_frames;
}

static __always_inline void note_disagreement(const struct context *context)
{
	context->counters->unwound_mismatched++;
	if (!unwinder_settings.verify)
		unwinder_state.phase = UNWINDER_DISAGREED;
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

/* A sample can stop any instruction, so its first rule would hardly ever be in the cache. */
static __always_inline bool cache_serves(enum trigger trigger)
{
	return HAS_ORC && trigger != TRIGGER_CLOCK && trigger != TRIGGER_COUNTER &&
	       unwinder_settings.enabled && unwinder_state.phase != UNWINDER_DISAGREED;
}

/* True if every frame is known to be core text, whose names do not depend on the time. */
static __always_inline bool take_kernel_stack(void *ctx, enum trigger trigger,
					      const struct context *context, struct sample *sample)
{
	enum walk_outcome outcome = WALK_STEPS_ASIDE;
	struct walk walk;
	__u64 first = 0;

	if (cache_serves(trigger) && start_walk(ctx, trigger, &walk)) {
		/* A probe's walk starts one byte on, as if it were returned to. */
		first = walk.ip - (trigger == TRIGGER_KPROBE);
		outcome = walk_stack(&walk, sample);
	}
	if (outcome == WALK_COMPLETE) {
		sample->frames[PART_KERNEL][0] = first;
		sample->key.parts[PART_KERNEL].depth = walk.depth;
		if (passes_spot_check(ctx, context, sample)) {
			context->counters->unwound_cached++;
			return true;
		}
	}
	context->counters->unwound_kernel++;
	if (ask_kernel(ctx, sample) && outcome == WALK_NEEDS_RULE &&
	    !learn_rules(&walk, first, sample))
		note_disagreement(context);
	return false;
}

/* Unwinds the system call that runs it. The first stack that a context serves is always checked. */
static __always_inline enum proof_result prove_on_this_stack(void *ctx)
{
	__u32 zero = 0;
	struct hit_counters counters = {};
	struct context context = {.counters = &counters};
	struct sample *sample = bpf_map_lookup_elem(&scratch, &zero);

	if (sample && take_kernel_stack(ctx, TRIGGER_RAW_TRACEPOINT, &context, sample))
		return PROOF_AGREED;
	return counters.unwound_mismatched ? PROOF_DISAGREED : PROOF_INCOMPLETE;
}
