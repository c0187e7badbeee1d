/* Finds the frame at which a walk starts. Each trigger hands over something else. */
#pragma once

#include "unwind/walk.h"

/* An entry point, and the functions that it calls on the way here. */
#define MAX_OWN_FRAMES 3
/* Always set in hardware registers, and clear in the made-up ones of a tracepoint. */
#define FLAGS_FIXED_BIT 2

/* A frame pointer points at the caller's BP, below the return address. */
static __always_inline void start_above_frame(struct walk *walk, __u64 frame,
					      const struct stack_copy *copy)
{
	*walk = (struct walk){
		.ip = stack_word(copy, frame + WORD), .sp = frame + 2 * WORD, .bp_place = frame};
}

/*
 * The JIT keeps frame pointers. From Linux 6.13, R10 of a function with 64 bytes of variables
 * points to a private stack instead; this one has too few for that.
 */
static __noinline __u64 frame_of_caller(struct stack_copy *copy)
{
	__u64 frame;

	asm volatile("%0 = r10" : "=r"(frame));
	if (!COPIES_STACK || !copy)
		return kernel_word(frame);
	copy_stack_from(copy, frame);
	return copy->words[0];
}

/* A raw tracepoint gives no registers. */
static __always_inline bool start_at_own_frame(struct walk *walk, struct stack_copy *copy)
{
	start_above_frame(walk, frame_of_caller(copy), copy);
	for (int own = 1; own < MAX_OWN_FRAMES && !is_core_text(walk->ip); own++)
		start_above_frame(walk, stack_word(copy, walk->bp_place), copy);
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

	__u64 frame = kernel_word(PLACE_OF(registers, REG_SP));

	copy_stack_from(copy, frame);
	start_above_frame(walk, frame, copy);
	return true;
}

/* A probed instruction has the rule that a return to the byte after its start would have. */
static __always_inline bool start_at_probe(struct walk *walk, const struct registers *registers)
{
	*walk = (struct walk){.ip = registers->word[REG_IP] + 1,
			      .sp = registers->word[REG_SP],
			      .bp_place = PLACE_OF(registers, REG_FRAME)};
	return registers->word[REG_FLAGS] & FLAGS_FIXED_BIT;
}

static __always_inline bool start_walk(void *ctx, enum trigger trigger, struct walk *walk,
				       struct stack_copy *copy)
{
	if (trigger == TRIGGER_KPROBE)
		return start_at_probe(walk, ctx);
	return trigger == TRIGGER_TRACEPOINT ? start_at_record(walk, ctx, copy)
					     : start_at_own_frame(walk, copy);
}
