/*
 * Reads the current stack. Without direct loads every read is a helper call, so one call copies
 * the stack up to the end of its page, and the walk reads the copy.
 */
#pragma once

#include "core/state.h"
#include "stacks/unwind/kernel_word.h"

/* A stack ends at a page's end, and the next page may be a guard that fails the whole copy. */
#define STACK_PAGE 4096

struct stack_copy {
	__u64 start, size;
	__u64 words[STACK_PAGE / sizeof(__u64)];
};

/* One for each context. */
PERCPU_ARRAY(stack_copies, struct stack_copy, CONTEXTS_PER_CPU);

#ifdef DIRECT_LOADS
#define COPIES_STACK false
#else
#define COPIES_STACK true
#endif

/* NULL where the stack is read in place. The functions below accept that. */
static __always_inline struct stack_copy *empty_stack_copy(__u32 context)
{
	struct stack_copy *copy =
		COPIES_STACK ? bpf_map_lookup_elem(&stack_copies, &context) : NULL;

	if (copy)
		copy->size = 0;
	return copy;
}

static __always_inline bool lacks_word(const struct stack_copy *copy, __u64 address)
{
	return COPIES_STACK && copy && address - copy->start >= copy->size;
}

static __always_inline void copy_stack_from(struct stack_copy *copy, __u64 address)
{
	if (!COPIES_STACK || !copy)
		return;

	__u64 size = STACK_PAGE - address % STACK_PAGE;

	copy->start = address;
	copy->size = size;
	bpf_probe_read_kernel(copy->words, size, (const void *)address);
}

static __always_inline __u64 stack_word(const struct stack_copy *copy, __u64 address)
{
	if (!COPIES_STACK || !copy || lacks_word(copy, address))
		return kernel_word(address);
	return copy->words[(address - copy->start) % STACK_PAGE / sizeof(__u64)];
}
