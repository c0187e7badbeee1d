/*
 * The kernel stack of a thread that is off its CPU. The kernel leaves the scheduler's functions out
 * of it, and those include __mutex_lock and do_nanosleep. So we walk the stack too, and keep the
 * frames that the kernel lacks where a later frame of ours is the kernel's next.
 */
#pragma once

#include "saved_registers.h"
#include "stacks/kernel_stack.h"

/* More frames in a row than the scheduler has mean that the walk has gone astray. */
#define MAX_SCHEDULER_FRAMES 16

struct sleeper_walk {
	struct walk walk;
	__u32 depth; /* of our stack so far */
	__u32 agreed_depth; /* the same, up to the last frame that the kernel has too */
	__u32 kernel_depth, kernel_matched;
};

static __always_inline bool kernel_has_frame_pointers(void)
{
	return !HAS_ORC || !bpf_core_field_exists(struct unwind_state, full_regs);
}

static __always_inline void enter_frame_record(struct walk *walk, __u64 record)
{
	walk->ip = kernel_word(record + KERNEL_FRAME_RETURN_OFFSET) | KERNEL_ADDRESS_BITS;
	walk->sp = record + 2 * WORD;
	walk->bp_place = record + KERNEL_FRAME_LINK_OFFSET;
}

static __always_inline bool step_to_caller(struct walk *walk)
{
	if (kernel_has_frame_pointers()) {
		enter_frame_record(walk, kernel_word(walk->bp_place));
		return true;
	}
	return unwinder_settings.enabled && unwinder_state.phase == UNWINDER_SERVING &&
	       step(walk, look_up_rule(instruction_of(walk)), NULL) == WALK_GOES_ON;
}

/* The kernel's stack is parked in the user part. False ends the walk. */
__noinline bool add_sleeper_frame(struct sleeper_walk *state, struct sample *sample)
{
	if (!kernel_has_btf || !state || !sample)
		return false;

	__u64 depth = state->depth, matched = state->kernel_matched, address = state->walk.ip;

	barrier_var(depth);
	barrier_var(matched);
	if (depth >= MAX_FRAMES || matched >= MAX_FRAMES || matched >= state->kernel_depth)
		return false;
	sample->frames[PART_KERNEL][depth] = address;
	state->depth++;
	if (address == sample->frames[PART_USER][matched]) {
		state->kernel_matched++;
		state->agreed_depth = state->depth;
	} else if (!is_core_text(address) ||
		   state->depth - state->agreed_depth > MAX_SCHEDULER_FRAMES) {
		return false;
	}
	return step_to_caller(&state->walk);
}

/* Where our walk ended early, the rest is the kernel's. */
__noinline bool add_kernels_frame(struct sleeper_walk *state, struct sample *sample)
{
	if (!state || !sample)
		return false;

	__u64 depth = state->agreed_depth, next = state->kernel_matched;

	barrier_var(depth);
	barrier_var(next);
	if (depth >= MAX_FRAMES || next >= MAX_FRAMES || next >= state->kernel_depth)
		return false;
	sample->frames[PART_KERNEL][depth] = sample->frames[PART_USER][next];
	state->agreed_depth++;
	state->kernel_matched++;
	return true;
}

/* Before the user stack is taken, since it borrows that room. */
static __always_inline void take_sleeper_stack(struct task_struct *task, struct sample *sample)
{
	struct sleeper_walk state = {};
	__u8 *depth = &sample->key.parts[PART_KERNEL].depth;

	note_depth(&sample->key, depth,
		   bpf_get_task_stack(task, sample->frames[PART_USER],
				      sizeof(sample->frames[PART_USER]), 0));
	state.kernel_depth = *depth;
#ifdef ARCH_FRAMES_BEFORE_RECORD
	state.kernel_matched = ARCH_FRAMES_BEFORE_RECORD;
#endif
	enter_frame_record(&state.walk, ARCH_SAVED_FRAME_RECORD(task));
#pragma nounroll
	for (int i = 0; i < MAX_FRAMES && add_sleeper_frame(&state, sample); i++)
		;
#pragma nounroll
	for (int i = 0; i < MAX_FRAMES && add_kernels_frame(&state, sample); i++)
		;
	*depth = state.agreed_depth;
}
