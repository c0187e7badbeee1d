/* Finds the frame at which a walk starts. Each trigger hands over something else. */
#pragma once

#include "stacks/unwind/walk.h"

/* An entry point, and the functions that it calls on the way here. */
#define MAX_OWN_FRAMES 3
/* Always set in hardware registers, and clear in the made-up ones of a tracepoint. */
#define FLAGS_FIXED_BIT 2

#define PLACE_OF(registers, number) ((__u64)(registers) + (number)*WORD)

/* A frame pointer points at the caller's BP, below the return address. */
static __always_inline void start_above_frame(struct walk *walk, __u64 frame)
{
	*walk = (struct walk){
		.ip = kernel_word(frame + WORD), .sp = frame + 2 * WORD, .bp_place = frame};
}

/*
 * The JIT keeps frame pointers. From Linux 6.13, R10 of a function with 64 bytes of variables
 * points to a private stack instead; this one has too few for that.
 */
static __noinline __u64 frame_of_caller(void)
{
	__u64 frame;

	asm volatile("%0 = r10" : "=r"(frame));
	return kernel_word(frame);
}

/* A raw tracepoint gives no registers. */
static __always_inline bool start_at_own_frame(struct walk *walk)
{
	start_above_frame(walk, frame_of_caller());
	for (int own = 1; own < MAX_OWN_FRAMES && !returns_to_core_text(walk->ip); own++)
		start_above_frame(walk, kernel_word(walk->bp_place));
	return true;
}

/* The record starts with a pointer to registers whose SP is the frame of the tracer's function. */
static __always_inline bool start_at_record(struct walk *walk, const void *record)
{
	__u64 registers = kernel_word((__u64)record);

	/* Before Linux 6.12, system call tracepoints pass the user's real registers. */
	if (kernel_word(PLACE_OF(registers, REG_FLAGS)) & FLAGS_FIXED_BIT)
		return false;
	start_above_frame(walk, kernel_word(PLACE_OF(registers, REG_SP)));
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

static __always_inline bool start_walk(void *ctx, enum trigger trigger, struct walk *walk)
{
	if (trigger == TRIGGER_KPROBE)
		return start_at_probe(walk, ctx);
	return trigger == TRIGGER_TRACEPOINT ? start_at_record(walk, ctx)
					     : start_at_own_frame(walk);
}
