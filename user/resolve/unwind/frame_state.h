/* One frame of a thread whose registers and stack were copied out, and DWARF evaluated on it. */
#pragma once

#include "arch/arch.h"

#include <elfutils/libdw.h>

struct stack_copy {
	uint64_t address;
	const char *bytes;
	size_t size;
	bool was_overrun; /* something above the copy was asked for */
};

struct frame_state {
	uint64_t pc;
	uint64_t registers[ARCH_MAX_REGISTERS];
	uint32_t known; /* a bit for each register */
};

bool stack_copy_read(struct stack_copy *stack, uint64_t address, uint64_t *value);

bool frame_state_get(const struct frame_state *frame, uint64_t number, uint64_t *value);
void frame_state_set(struct frame_state *frame, int number, uint64_t value);
void frame_state_forget(struct frame_state *frame, int number);

/* False if it needs what is not known, or an operation that compilers do not put in CFI. */
bool frame_state_evaluate(const struct frame_state *frame, struct stack_copy *stack, uint64_t cfa,
			  const Dwarf_Op *operations, size_t count, uint64_t *result);
