/*
 * A linker that discards a function keeps its DWARF, and gives it an address at or near 0. In a
 * position-independent file, a large one then lies over code that was kept.
 */
#pragma once

#include <gelf.h>
#include <stdbool.h>

/* From the lowest executable section to the end of the highest. */
struct code_extent {
	uint64_t start, end;
};

struct code_extent code_extent_of(Elf *elf);

static inline bool is_discarded(struct code_extent code, uint64_t start)
{
	return !start || start < code.start || start >= code.end;
}

/*
 * libdw sorts all of a unit's line rows into one table, and no longer tells which sequence a row
 * is from. This moves the discarded sequences of a .debug_line section far above all code, in
 * place.
 */
void discarded_lines_move(uint8_t *section, size_t size, bool is_big_endian,
			  struct code_extent code);
