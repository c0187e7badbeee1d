/* Walks the current stack by cached rules alone. */
#pragma once

#include "stacks/unwind/rule_cache.h"

/* The verifier reads a global function once, so a batch costs it less than the whole depth. */
#define FRAMES_PER_BATCH 16
/* The kernel's stack may start with this many frames of the tracer that ours lacks. */
#define MAX_EXTRA_FRAMES 8
#define MAX_BATCHES ((MAX_FRAMES - MAX_EXTRA_FRAMES) / FRAMES_PER_BATCH)
/* No kernel stack is larger, even under KASAN. */
#define LARGEST_STACK 32768

/* A frame that has been reached, and is not recorded yet. */
struct walk {
	__u64 ip, sp;
	__u64 bp_place; /* where BP's value is kept; few frames need it */
	__u64 depth;
};

enum walk_outcome {
	WALK_GOES_ON,
	WALK_COMPLETE,
	WALK_STEPS_ASIDE,
	WALK_NEEDS_RULE,
};

/* To the caller, as the kernel's unwind_next_frame() would. */
static __always_inline enum walk_outcome step(struct walk *walk, __u32 rule)
{
	if (!(rule & RULE_FOLLOW))
		return rule & RULE_LAST ? WALK_COMPLETE : WALK_STEPS_ASIDE;
	if (rule & RULE_BASE_IS_BP) {
		__u64 bp = kernel_word(walk->bp_place);

		if (bp - walk->sp >= LARGEST_STACK) {
			walk->ip = 0;
			return WALK_STEPS_ASIDE;
		}
		walk->sp = bp;
	}
	walk->sp += rule >> RULE_SP_SHIFT;
	walk->ip = kernel_word(walk->sp - WORD);
	/* Interrupted kernel code stopped at no call, and may be on another stack. */
	if (rule & RULE_ENTRY)
		return (__s64)walk->ip >= 0 ? WALK_COMPLETE : WALK_STEPS_ASIDE;

	__u32 bp_depth = rule >> RULE_BP_SHIFT & RULE_BP_MASK;

	if (bp_depth)
		walk->bp_place = walk->sp - bp_depth;
	return WALK_GOES_ON;
}

__noinline int walk_batch(struct walk *walk, struct sample *sample)
{
	struct rule_cache *cache = the_rule_cache();

	if (!cache || !walk || !sample)
		return WALK_STEPS_ASIDE;

	struct walk now = *walk;

	barrier_var(now.depth);
	if (now.depth > MAX_FRAMES - FRAMES_PER_BATCH)
		return WALK_STEPS_ASIDE;

	__u64 *frames = &sample->frames[PART_KERNEL][now.depth];
	enum walk_outcome outcome = WALK_GOES_ON;
	__u64 count = 0;

#pragma nounroll
	while (count < FRAMES_PER_BATCH && outcome == WALK_GOES_ON) {
		__u64 entry = *home_slot(cache, now.ip);
		__u32 rule = entry;

		frames[count] = now.ip;
		if (!entry_is_for(entry, now.ip) && (rule = cached_rule(now.ip)) == RULE_UNKNOWN) {
			outcome = WALK_NEEDS_RULE;
			break;
		}
		outcome = step(&now, rule);
		count++;
	}
	now.depth += count;
	*walk = now;
	return outcome;
}

/* Records frames in `sample`. After WALK_NEEDS_RULE, `walk` is at the frame that lacks one. */
static __always_inline enum walk_outcome walk_stack(struct walk *walk, struct sample *sample)
{
	enum walk_outcome outcome = WALK_GOES_ON;

#pragma nounroll
	for (int batch = 0; batch < MAX_BATCHES && outcome == WALK_GOES_ON; batch++)
		outcome = walk_batch(walk, sample);
	/* Where the kernel might cut the stack short, it is left to do so. */
	if (outcome == WALK_GOES_ON || walk->depth + MAX_EXTRA_FRAMES >= settings.max_frames)
		return WALK_STEPS_ASIDE;
	return outcome;
}
