/* Whether a probed user function is still under way: a longjmp or an exception leaves no trace. */
#pragma once

#include "arch/registers.h"
#include "stacks/unwind/kernel_word.h"

/* The usual limit of a stack. A frame pointer further away than that is some other number. */
#define LARGEST_USER_STACK (8 << 20)
#define TRAMPOLINE_ALIGNMENT 4096

static __always_inline bool may_be_trampoline(__u64 address)
{
	return address && !(address % TRAMPOLINE_ALIGNMENT);
}

/*
 * `registers` is the address of the thread's saved ones, and `position` was its stack pointer at
 * the function's entry. Further away than that, the thread is on the stack of a signal handler.
 */
static __always_inline bool stack_is_above(__u64 registers, __u64 position)
{
	__u64 above = kernel_word(registers + REG_SP * sizeof(__u64)) - position;

	return above > CALL_PUSHES_BYTES && above < LARGEST_USER_STACK;
}

/* In the current thread. While the function runs, its return address is that of the trampoline. */
static __always_inline bool return_address_is_gone(__u64 position)
{
	__u64 word;

	return CALL_PUSHES_BYTES && !bpf_probe_read_user(&word, sizeof(word), (void *)position) &&
	       !may_be_trampoline(word);
}
