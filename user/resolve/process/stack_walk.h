/* Walks a copied stack by call frame information, and by frame pointer where code has none. */
#pragma once

#include "resolve/process/binary.h"

/*
 * False if no code is mapped at the address. Otherwise gives its file and the place in it; the
 * file is NULL for generated code, and where it could not be had.
 */
typedef bool unwind_find_fn(void *context, uint64_t address, struct binary **binary,
			    uint64_t *file_offset);

struct unwind_input {
	const struct arch *machine;
	const void *registers; /* the kernel's pt_regs */
	const void *stack; /* from the stack pointer up */
	size_t stack_size;
	/* By frame pointer, which can lead out of the copy; see also shared/go_stack.h. */
	const uint64_t *chain;
	size_t chain_depth;
	bool chain_goes_on;
	unwind_find_fn *find;
	void *context;
};

/*
 * Gives the depth, and the addresses leaf first. `truncated` is set where the copy, or `limit`,
 * ended before the stack did.
 */
size_t unwind_stack(const struct unwind_input *input, uint64_t *addresses, size_t limit,
		    bool *truncated);
