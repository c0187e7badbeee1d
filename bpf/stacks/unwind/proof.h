/*
 * Checks our stacks against the kernel's. An untrusted rule is cached only once it has reproduced a
 * step of the kernel's unwinder on the same stack. All rules of its form are then trusted.
 */
#pragma once

#include "stacks/unwind/walk.h"

#define RULES_LEARNT_AT_ONCE 32

/* The index of our first frame in the kernel's stack (the last, if repeated); or MAX_FRAMES. */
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

/* WALK_GOES_ON or WALK_COMPLETE if the kernel took the same step. */
static __always_inline enum walk_outcome step_beside_kernel(struct walk *walk, __u32 rule,
							    const struct sample *kernels)
{
	enum walk_outcome outcome = step(walk, rule, NULL);
	__u64 depth = walk->depth;

	barrier_var(depth);
	/* A return trampoline hides the real address, so take that from the kernel's stack. */
	if (outcome == WALK_GOES_ON && !walk->is_interrupted && is_return_trampoline(walk->ip) &&
	    depth < MAX_FRAMES)
		walk->ip = kernels->frames[PART_KERNEL][depth];
	if (outcome == WALK_COMPLETE
		    ? depth == kernels->key.parts[PART_KERNEL].depth
		    : outcome != WALK_GOES_ON || has_frame(kernels, depth, walk->ip))
		return outcome;
	/* The kernel stops at code that it does not know, such as a seccomp filter. */
	if (way_of(rule) == RULE_GENERATED ||
	    (outcome == WALK_GOES_ON && !is_core_text(walk->ip)) || is_return_trampoline(walk->ip))
		return WALK_MET_UNUSUAL_CODE;
	return WALK_DISAGREES;
}

/* `walk->depth` is the frame's place in the kernel's stack. */
__noinline int learn_frame(struct walk *walk, const struct sample *kernels)
{
	struct rule_cache *returns = the_cache(&rule_cache);
	struct instruction_cache *instructions = the_cache(&instruction_cache);

	if (!returns || !instructions || !walk || !kernels)
		return WALK_NOT_TRIED;

	__u64 address = walk->ip;
	bool is_interrupted = walk->is_interrupted;
	__u32 known =
		is_interrupted ? rule_for_instruction(address) : rule_for_return_address(address);
	__u32 rule = known ? known : look_up_rule(instruction_of(walk));
	enum walk_outcome outcome = step_beside_kernel(walk, rule_as_of_now(walk, rule), kernels);

	if (outcome == WALK_NEEDS_RULE)
		return WALK_MET_UNUSUAL_CODE;
	if (known || (outcome != WALK_GOES_ON && outcome != WALK_COMPLETE))
		return outcome;

	volatile __u64 *slot = is_interrupted ? instruction_slot(instructions, address)
					      : slot_for(returns, address);

	if (slot)
		*slot = make_entry(address, rule);
	unwinder_state.proved_forms |= form_bit(rule);
	return outcome;
}

/* Resumes a walk that lacked a rule, checking each step against the kernel's stack. */
static __always_inline enum walk_outcome learn_rules(struct walk *walk, __u64 first,
						     const struct sample *kernels)
{
	__u64 address = walk->depth ? walk->ip : first;
	enum walk_outcome outcome = WALK_GOES_ON;

	walk->depth += find_first_frame(kernels, first);
	if (!has_frame(kernels, walk->depth, address))
		return is_core_text(address) ? WALK_DISAGREES : WALK_MET_UNUSUAL_CODE;
#pragma nounroll
	for (int i = 0; i < RULES_LEARNT_AT_ONCE && outcome == WALK_GOES_ON; i++)
		outcome = learn_frame(walk, kernels);
	return outcome;
}
