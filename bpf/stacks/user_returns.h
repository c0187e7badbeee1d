/*
 * A return probe replaces a user function's return address with that of a trampoline. This puts the
 * real one back. Linux 6.11 does so too, but only by counting, and so names the wrong caller after
 * a tail call, a longjmp or a function without a frame.
 */
#pragma once

#include "core/user_frames.h"
#include "return_probes.h"
#include "stacks/kernel_stack.h"

/* The kernel's own limit. */
#define MOST_RETURN_PROBES 64

const volatile bool probes_user_returns = false;

/* Goes outwards through a thread's replaced addresses, as a walk of its stack does. */
struct return_cursor {
	__u64 trampoline;
	__u64 instance;
};

/* False if the thread's stack has no such address. */
static __always_inline bool start_return_cursor(struct return_cursor *cursor,
						struct task_struct *task)
{
	if (!probes_user_returns || !kernel_has_btf || !bpf_core_field_exists(task->utask))
		return false;
	cursor->instance = (__u64)BPF_CORE_READ(task, utask, return_instances);
	if (!cursor->instance)
		return false;
	cursor->trampoline = BPF_CORE_READ(task, mm, uprobes_state.xol_area, vaddr);
	return true;
}

/* `word` was found at `place`, or in a register while the stack pointer was that. */
static __always_inline __u64 real_return_address(struct return_cursor *cursor, __u64 word,
						 __u64 place)
{
	if ((word & settings.user_address_mask) != cursor->trampoline)
		return word;
#pragma nounroll
	for (int i = 0; i < MOST_RETURN_PROBES && cursor->instance; i++) {
		struct return_instance *instance = (void *)cursor->instance;
		__u64 stack_at_entry = BPF_CORE_READ(instance, stack);

		/* Where a call pushes the address, it can be in only one place. */
		if (CALL_PUSHES_BYTES && stack_at_entry > place)
			break;
		if (stack_at_entry >= place)
			return BPF_CORE_READ(instance, orig_ret_vaddr) & settings.user_address_mask;
		cursor->instance = (__u64)BPF_CORE_READ(instance, next);
	}
	return word;
}

/* Global, so that the verifier does not read the loop again for each frame. */
__noinline int restore_return_address(struct return_cursor *cursor, __u64 *word, __u64 place)
{
	if (probes_user_returns && kernel_has_btf && cursor && word)
		*word = real_return_address(cursor, *word, place);
	return 0;
}

struct returns_in_copy {
	struct return_cursor cursor;
	struct copied_sample *copy;
};

static long restore_in_copy(__u32 index, struct returns_in_copy *state)
{
	struct copied_sample *copy = state->copy;
	__u64 at = (__u64)index * sizeof(__u64), sp = copy->registers[REG_SP];

	barrier_var(at);
	if (at > (__u64)settings.copy_chunks * COPY_CHUNK - sizeof(__u64))
		return 1;

	__u64 word = *(__u64 *)(copy->stack + at);

	if (at < copy->stack_start || !may_be_trampoline(word))
		return 0;
	*(__u64 *)(copy->stack + at) =
		real_return_address(&state->cursor, word, sp - sp % COPY_CHUNK + at);
	return !state->cursor.instance;
}

static __noinline void restore_returns_in_copy(struct copied_sample *copy, struct task_struct *task)
{
	struct returns_in_copy state = {.copy = copy};

	if (!settings.copy_chunks || !start_return_cursor(&state.cursor, task))
		return;
#if !CALL_PUSHES_BYTES
	__u64 link = copy->registers[REG_LINK];

	restore_return_address(&state.cursor, &link, copy->registers[REG_SP]);
	copy->registers[REG_LINK] = link;
#endif
	bpf_loop(settings.copy_chunks * (COPY_CHUNK / sizeof(__u64)), restore_in_copy, &state, 0);
}
