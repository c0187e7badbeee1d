/*
 * A file's call frame information (.eh_frame or .debug_frame). libdw works out the rules at an
 * address once, and they are kept, so that a later step from there costs one hash lookup and a few
 * additions.
 */
#pragma once

#include "resolve/unwind/frame_state.h"

enum cfi_step {
	CFI_CALLER, /* the frame is now its caller's, and the pc a return address */
	CFI_INTERRUPTED, /* the frame is now the one that a signal stopped, at exactly the pc */
	CFI_OUTERMOST,
	CFI_NO_RULES, /* or none that work without the stack pointer, which is not known */
	CFI_STUCK, /* the rules need something that was not copied */
};

struct cfi;

/* NULL if the file has none for this machine. Nothing is read from `fd` after this returns. */
struct cfi *cfi_new(int fd, const struct arch *machine);
struct cfi *cfi_from_debug_frame(int fd, const struct arch *machine);
void cfi_free(struct cfi *cfi);

/* `address` is in the file's own terms, and inside the instruction that the frame is at. */
enum cfi_step cfi_step(struct cfi *cfi, uint64_t address, struct frame_state *frame,
		       struct stack_copy *stack);
