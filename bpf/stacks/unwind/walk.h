/* Walks the current stack by cached rules, as the kernel's unwind_next_frame() would. */
#pragma once

#include "stacks/unwind/rule_cache.h"
#include "stacks/unwind/stack_copy.h"

/*
 * A walk goes in legs: a run of ordinary frames, then one of any sort. The verifier reads a global
 * function once, so a leg costs it much less than the whole depth would.
 */
#define FRAMES_PER_LEG 16
#define MAX_LEGS 24
/* The kernel's stack may start with this many frames of the tracer that ours lacks. */
#define MAX_EXTRA_FRAMES 8
#define FLAGS_INTERRUPTS_ON 0x200
/* The 512 GiB that hold each CPU's stacks for NMIs and machine checks. It is never randomised. */
#define CPU_ENTRY_AREA 0xfffffe0000000000
#define CPU_ENTRY_AREA_SIZE (1ULL << 39)

#define PLACE_OF(registers, number) ((__u64)(registers) + (number)*WORD)

/* A frame that has been reached, and is not recorded yet. */
struct walk {
	__u64 ip, sp;
	__u64 bp_place; /* where BP's value is kept; few frames need it */
	__u32 depth;
	__u16 rule_flags; /* of all the rules so far */
	__u16 is_interrupted; /* `ip` is the next instruction, and no return address */
};

/* A call ends just before the address that it returns to. */
static __always_inline __u64 instruction_of(const struct walk *walk)
{
	return walk->ip - !walk->is_interrupted;
}

/* The instruction of which this is a copy, if it is in an ftrace trampoline; else 0. */
__noinline __u64 original_of_ftrace_copy(__u64 instruction)
{
	__u64 page = instruction & -CODE_PAGE;

	for (int i = 0; i < FTRACE_TEMPLATES; i++) {
		__u64 start = unwinder_settings.ftrace_templates[i].start;
		__u64 after_call = unwinder_settings.ftrace_templates[i].call + CALL_SIZE;

		if (start && kernel_word(page + after_call - start) == kernel_word(after_call))
			return start + instruction - page;
	}
	return 0;
}

/*
 * Generated code comes and goes with no notice to BPF, so what sort it is cannot be cached. All of
 * it keeps frame pointers, but for the trampolines that ftrace copies from core text.
 */
static __always_inline __u32 rule_as_of_now(const struct walk *walk, __u32 rule)
{
	__u64 original =
		way_of(rule) == RULE_GENERATED ? original_of_ftrace_copy(instruction_of(walk)) : 0;

	return original ? rule_for_instruction(original) | RULE_OUTSIDE_CORE : rule;
}

/* `walk->sp` points at the registers that the kernel's entry code saved. */
static __always_inline enum walk_outcome step_through_entry(struct walk *walk,
							    const struct stack_copy *copy)
{
	__u64 registers = walk->sp;

	walk->ip = stack_word(copy, PLACE_OF(registers, REG_IP));
	if ((__s64)walk->ip >= 0)
		return WALK_COMPLETE;
	walk->is_interrupted = true;
	walk->sp = stack_word(copy, PLACE_OF(registers, REG_SP));
	walk->bp_place = PLACE_OF(registers, REG_FRAME);
	/* An NMI can stop code that is between two stacks, where no rule holds. */
	if (registers - CPU_ENTRY_AREA < CPU_ENTRY_AREA_SIZE &&
	    !(stack_word(copy, PLACE_OF(registers, REG_FLAGS)) & FLAGS_INTERRUPTS_ON))
		return WALK_MET_UNUSUAL_CODE;
	return WALK_GOES_ON;
}

/* `walk->sp` is the caller's already. */
static __always_inline void step_through_call(struct walk *walk, __u32 rule,
					      const struct stack_copy *copy)
{
	walk->ip = stack_word(copy, walk->sp - WORD);
	if (bp_depth_of(rule))
		walk->bp_place = walk->sp - bp_depth_of(rule);
}

/* Nearly every frame has such a rule. */
static __always_inline bool is_ordinary(__u32 rule)
{
	return (rule & RULE_FORM) - RULE_FROM_SP <= RULE_FROM_BP - RULE_FROM_SP;
}

/* To the caller, by a rule of any form. */
static __always_inline enum walk_outcome step(struct walk *walk, __u32 rule,
					      const struct stack_copy *copy)
{
	__u32 way = way_of(rule);
	__u64 bp = 0;

	if (way == RULE_UNKNOWN)
		return WALK_NEEDS_RULE;
	walk->depth++;
	walk->rule_flags |= rule;
	if (way == RULE_LAST)
		return WALK_COMPLETE;
	if (way == RULE_STEP_ASIDE)
		return offset_of(rule);
	if (way != RULE_FROM_SP || rule & RULE_BP_BELOW_BP)
		bp = stack_word(copy, walk->bp_place);
	/* In a prologue, BP may be anything. Within a page, it is on this stack or in its guard. */
	if (way == RULE_GENERATED && bp - walk->sp >= STACK_PAGE - 2 * WORD)
		return WALK_MET_UNUSUAL_CODE;

	if (way == RULE_FROM_SP)
		walk->sp += offset_of(rule);
	else if (way == RULE_STORED_AT_SP)
		walk->sp = stack_word(copy, walk->sp) + offset_of(rule);
	else if (way == RULE_STORED_AT_BP)
		walk->sp = stack_word(copy, bp + offset_of(rule));
	else
		walk->sp = bp + offset_of(rule);

	if (rule & RULE_ENTRY)
		return step_through_entry(walk, copy);
	walk->is_interrupted = false;
	step_through_call(walk, rule, copy);
	if (rule & RULE_BP_BELOW_BP)
		walk->bp_place = bp - bp_depth_of(rule);
	return WALK_GOES_ON;
}

/* Records each frame that it reaches, and gives the rule of the last, which it has not left. */
static __always_inline __u32 walk_ordinary_frames(struct walk *walk, struct rule_cache *cache,
						  __u64 *frames, const struct stack_copy *copy)
{
	struct walk now = {.ip = walk->ip, .sp = walk->sp, .bp_place = walk->bp_place};
	__u32 rule, rules = 0;
	__u64 count = 0;

#pragma nounroll
	for (;; count++) {
		__u64 entry = *home_slot(cache, now.ip);

		frames[count] = now.ip;
		rule = address_in(entry) == now.ip ? entry : rule_for_return_address(now.ip);
		if (!is_ordinary(rule) || count == FRAMES_PER_LEG - 1 || lacks_word(copy, now.sp))
			break;
		if (rule & RULE_FROM_BP)
			now.sp = stack_word(copy, now.bp_place);
		now.sp += offset_of(rule);
		step_through_call(&now, rule, copy);
		rules |= rule;
	}
	walk->ip = now.ip;
	walk->sp = now.sp;
	walk->bp_place = now.bp_place;
	walk->depth += count;
	walk->rule_flags |= rules;
	return rule;
}

__noinline int walk_leg(struct walk *walk, struct sample *sample, struct stack_copy *copy)
{
	struct rule_cache *cache = the_cache(&rule_cache);

	/* Or else clang passes garbage where the argument is unused, and the verifier refuses. */
	barrier_var(copy);
	if (!cache || !walk || !sample || (COPIES_STACK && !copy))
		return WALK_NOT_TRIED;

	__u64 depth = walk->depth;
	__u32 rule;

	barrier_var(depth);
	if (depth > MAX_FRAMES - FRAMES_PER_LEG)
		return WALK_TOO_DEEP;
	if (lacks_word(copy, walk->sp))
		copy_stack_from(copy, walk->sp);
	if (walk->is_interrupted) {
		sample->frames[PART_KERNEL][depth] = walk->ip;
		rule = rule_for_instruction(walk->ip);
	} else {
		rule = walk_ordinary_frames(walk, cache, &sample->frames[PART_KERNEL][depth], copy);
	}
	return step(walk, rule_as_of_now(walk, rule), copy);
}

/* Records frames in `sample`. After WALK_NEEDS_RULE, `walk` is at the frame that lacks one. */
static __always_inline enum walk_outcome walk_stack(struct walk *walk, struct sample *sample,
						    struct stack_copy *copy)
{
	enum walk_outcome outcome = WALK_GOES_ON;

#pragma nounroll
	for (int leg = 0; leg < MAX_LEGS && outcome == WALK_GOES_ON; leg++)
		outcome = walk_leg(walk, sample, copy);
	/* A stack that the kernel might truncate is left to the kernel's unwinder. */
	if (outcome == WALK_GOES_ON || walk->depth + MAX_EXTRA_FRAMES >= settings.max_frames)
		return WALK_TOO_DEEP;
	return outcome;
}
