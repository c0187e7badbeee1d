/* What a walk needs to know of a Go program's functions: frame sizes, and the runtime's tricks. */
#pragma once

#include "resolve/elf/function_table.h"
#include "resolve/unwind/cfi.h"

enum go_role {
	GO_NOT_GO,
	GO_ORDINARY,
	GO_OUTERMOST,
	GO_MOVES_STACK, /* as around a vDSO call; only the frame pointer leads to its caller */
	/* These go from a goroutine's stack to the thread's system stack. */
	GO_CALLS_RUNTIME,
	GO_CALLS_C,
	GO_GROWS_STACK,
	GO_YIELDS,
	GO_SWITCH_MARK, /* where a goroutine seems to be during the first two of those */
	GO_RESCHEDULES, /* the thread has let go of its goroutine */
	GO_INJECTED, /* a signal handler made it seem to be called from where the thread was */
	GO_HANDLES_SIGNAL,
};

static inline bool go_role_moves_stack(enum go_role role)
{
	return role >= GO_MOVES_STACK && role <= GO_YIELDS;
}

struct go_site {
	enum go_role role;
	int32_t frame_size; /* how far the function has lowered the stack pointer; or -1 */
};

struct go_function {
	uint64_t start;
	uint32_t size, frame_sizes;
	uint16_t frame_sizes_length;
	uint8_t role;
};

/* All zeroes is a file without Go code. */
struct go_code {
	VEC(struct go_function) functions;
	VEC(uint8_t) frame_sizes;
	uint8_t instruction_size;
};

/* Also adds the functions to `names`. False: out of memory. */
bool go_code_read(struct go_code *code, Elf *elf, struct function_table *names);
void go_code_clear(struct go_code *code);

struct go_site go_code_site(const struct go_code *code, uint64_t address);

/* As cfi_step(), by the frame's size. CFI_NO_RULES where only the frame pointer can tell. */
enum cfi_step go_step(const struct arch *machine, struct go_site site, struct frame_state *frame,
		      struct stack_copy *stack);
