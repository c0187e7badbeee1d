/*
 * Holds our stacks against the kernel's. A rule enters the cache only after it has reproduced a
 * step that the kernel's unwinder took on the same stack.
 */
#pragma once

#include "stacks/unwind/walk.h"

#define RULES_LEARNT_AT_ONCE 32

/* Where the kernel's stack has our first frame, which it may double; else past the limit. */
__noinline __u32 find_first_frame(const struct sample *kernels, __u64 first)
{
	__u32 found = MAX_FRAMES;

	for (__u32 i = 0;
	     kernels && i <= MAX_EXTRA_FRAMES && i < kernels->key.parts[PART_KERNEL].depth; i++) {
		if (kernels->frames[PART_KERNEL][i] == first)
			found = i;
		else if (found != MAX_FRAMES)
			break;
	}
	return found;
}

static __always_inline bool has_frame(const struct sample *sample, __u64 index, __u64 address)
{
	barrier_var(index);
	return index < MAX_FRAMES && index < sample->key.parts[PART_KERNEL].depth &&
	       sample->frames[PART_KERNEL][index] == address;
}

__noinline bool stacks_agree(const struct sample *ours, const struct sample *kernels)
{
	if (!unwinder_settings.enabled || !ours || !kernels)
		return false;

	__u64 extra = find_first_frame(kernels, ours->frames[PART_KERNEL][0]);
	__u64 depth = ours->key.parts[PART_KERNEL].depth;

	if (extra > MAX_EXTRA_FRAMES || extra + depth != kernels->key.parts[PART_KERNEL].depth)
		return false;

	const __u64 *theirs = &kernels->frames[PART_KERNEL][extra];

	for (__u32 i = 1; i < MAX_FRAMES - MAX_EXTRA_FRAMES && i < depth; i++)
		if (ours->frames[PART_KERNEL][i] != theirs[i])
			return false;
	return true;
}

enum lesson {
	LESSON_GOES_ON,
	LESSON_OVER,
	LESSON_DISAGREES,
};

static __always_inline bool kernel_took_same_step(const struct walk *walk,
						  enum walk_outcome outcome,
						  const struct sample *kernels)
{
	if (outcome == WALK_COMPLETE)
		return walk->depth == kernels->key.parts[PART_KERNEL].depth;
	return has_frame(kernels, walk->depth, walk->ip);
}

/* The kernel sees through a return trampoline, and stops at code that it does not know. */
static __always_inline bool may_differ(const struct walk *walk, enum walk_outcome outcome)
{
	return outcome == WALK_STEPS_ASIDE || (outcome == WALK_GOES_ON && !may_have_rule(walk->ip));
}

/* `walk->depth` is the frame's place in the kernel's stack. */
__noinline int learn_frame(struct walk *walk, const struct sample *kernels)
{
	struct rule_cache *cache = the_rule_cache();

	if (!cache || !walk || !kernels)
		return LESSON_OVER;

	__u64 address = walk->ip;
	__u32 known = cached_rule(address);
	__u32 rule = known == RULE_UNKNOWN ? rule_from_kernel_table(address) : known;

	if (rule == RULE_STEP_ASIDE) {
		/* On trial, it may only be that the encoding is the wrong one. */
		if (known == RULE_UNKNOWN && unwinder_state.phase != UNWINDER_PROVING)
			keep_rule(cache, address, rule);
		return LESSON_OVER;
	}

	enum walk_outcome outcome = step(walk, rule);

	walk->depth++;
	if (!kernel_took_same_step(walk, outcome, kernels))
		return may_differ(walk, outcome) ? LESSON_OVER : LESSON_DISAGREES;
	if (known == RULE_UNKNOWN)
		keep_rule(cache, address, rule);
	return outcome == WALK_GOES_ON ? LESSON_GOES_ON : LESSON_OVER;
}

/* Takes up a walk that lacked a rule, beside the kernel's stack. False if the two disagree. */
static __always_inline bool learn_rules(struct walk *walk, __u64 first,
					const struct sample *kernels)
{
	bool at_first = !walk->depth;
	enum lesson lesson = LESSON_GOES_ON;

	walk->depth += find_first_frame(kernels, first);
	if (!has_frame(kernels, walk->depth, at_first ? first : walk->ip))
		return false;
#pragma nounroll
	for (int i = 0; i < RULES_LEARNT_AT_ONCE && lesson == LESSON_GOES_ON; i++)
		lesson = learn_frame(walk, kernels);
	return lesson != LESSON_DISAGREES;
}
