/* Finds the frame at which a walk starts. Each trigger hands over something else. */
#pragma once

#include "stacks/unwind/walk.h"

/* Always set in hardware registers, and clear in the made-up ones of a tracepoint. */
#define FLAGS_FIXED_BIT 2

/*
 * For an entry point whose hook gives no registers. The JIT keeps frame pointers, but from Linux
 * 6.13, R10 of a function with 64 bytes of variables points to a private stack instead. So such an
 * entry point has no variables, and passes this to the function that does its work.
 */
static __always_inline __u64 frame_of_entry_point(void)
{
	__u64 frame;

	asm volatile("%0 = r10" : "=r"(frame));
	return frame;
}

/* A frame pointer points at the caller's BP, below the return address. */
static __always_inline bool start_above_frame(struct walk *walk, __u64 frame,
					      struct stack_copy *copy)
{
	/* Through memory that is no stack, so that the verifier takes it for a plain number. */
	if (COPIES_STACK && copy) {
		copy->start = frame;
		frame = *(volatile __u64 *)&copy->start;
	}
	copy_stack_from(copy, frame);
	*walk = (struct walk){
		.ip = stack_word(copy, frame + WORD), .sp = frame + 2 * WORD, .bp_place = frame};
	return true;
}

/* The record starts with a pointer to registers whose SP is the frame of the tracer's function. */
static __always_inline bool start_at_record(struct walk *walk, const void *record,
					    struct stack_copy *copy)
{
	__u64 registers = kernel_word((__u64)record);

	/* Before Linux 6.12, system call tracepoints pass the user's real registers. */
	if (kernel_word(PLACE_OF(registers, REG_FLAGS)) & FLAGS_FIXED_BIT)
		return false;
	return start_above_frame(walk, kernel_word(PLACE_OF(registers, REG_SP)), copy);
}

/* A probed instruction has the rule that a return to the byte after its start would have. */
static __always_inline bool start_at_probe(struct walk *walk, const struct registers *registers)
{
	*walk = (struct walk){.ip = registers->word[REG_IP] + 1,
			      .sp = registers->word[REG_SP],
			      .bp_place = PLACE_OF(registers, REG_FRAME)};
	return registers->word[REG_FLAGS] & FLAGS_FIXED_BIT;
}

static __always_inline bool start_walk(void *ctx, enum trigger trigger, __u64 entry_frame,
				       struct walk *walk, struct stack_copy *copy)
{
	if (trigger == TRIGGER_KPROBE)
		return start_at_probe(walk, ctx);
	return trigger == TRIGGER_TRACEPOINT ? start_at_record(walk, ctx, copy)
					     : start_above_frame(walk, entry_frame, copy);
}
