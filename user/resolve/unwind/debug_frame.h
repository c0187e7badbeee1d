/*
 * .debug_frame, which has the unwind rules of code that was built without .eh_frame. The two differ
 * only in their entries' headers, so this rewrites the one as the other, for the same checks.
 */
#pragma once

#include "util/vec.h"

#include <libelf.h>

typedef VEC(char) frame_bytes;

/* Appends the entries, with absolute addresses. False if there are none, or for want of memory. */
bool debug_frame_rewrite(Elf *elf, frame_bytes *frames);
