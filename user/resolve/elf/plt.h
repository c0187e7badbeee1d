/*
 * The stubs through which a file calls into others. Linkers lay them out as they like, so each is
 * decoded to the slot that it jumps through, and that slot's relocation names it.
 */
#pragma once

#include "resolve/elf/function_table.h"

/* All zeroes is a file without one. */
struct plt {
	struct {
		uint64_t address, size;
	} sections[4];
};

/*
 * Adds each stub to `stubs` as TARGET@plt. `functions` is frozen, and names the targets that are
 * chosen at run time inside the file. False: out of memory.
 */
bool plt_read(struct plt *plt, Elf *elf, const struct function_table *functions,
	      struct function_table *stubs);

bool plt_covers(const struct plt *plt, uint64_t address);
