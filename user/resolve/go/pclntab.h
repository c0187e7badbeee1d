/*
 * The table of functions that Go's runtime needs for its own tracebacks, and that stripping
 * therefore keeps. Reads every format since Go 1.2, in a file of our own byte order.
 */
#pragma once

#include "resolve/elf/elf_file.h"

/* Points into the Elf that it was found in. Members that are offsets count from `bytes`. */
struct pclntab {
	const uint8_t *bytes;
	size_t size;
	const struct pclntab_format *format;
	uint8_t instruction_size, pointer_size;
	uint64_t function_count;
	uint64_t names, value_tables, index, records;
	uint64_t text; /* the address that functions are relative to */
};

enum pclntab_flags {
	PCLNTAB_OUTERMOST = 1,
	PCLNTAB_WRITES_SP = 2, /* so its frame sizes do not lead to its caller */
};

struct pclntab_function {
	uint64_t start, end;
	const char *name; /* not terminated */
	size_t name_length;
	unsigned int flags; /* from Go 1.17 on */
	const uint8_t *frame_sizes; /* for pclntab_value_at() */
	size_t frame_sizes_length;
};

/* False if the file has none, or if it is not certain which addresses it describes. */
bool pclntab_find(struct pclntab *table, Elf *elf);
/* By rising address. False if the entry is damaged. */
bool pclntab_function(const struct pclntab *table, uint64_t number,
		      struct pclntab_function *function);

/* Looks up a function's instruction, counted in units of `instruction_size`, in such a table. */
bool pclntab_value_at(const uint8_t *values, size_t length, uint64_t instruction, int32_t *value);
