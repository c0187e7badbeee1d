/*
 * A build's functions by name, with the sizes that its kernel prints for them. That is the distance
 * to the next symbol, padding included, and not the size in the ELF file. All zeroes is an empty
 * one.
 */
#pragma once

#include "resolve/kernel/code_segment.h"
#include "util/intern.h"

#include <gelf.h>

struct function_sizes {
	struct intern names;
	VEC(struct sized_function) functions;
	VEC(struct symbol_edge) edges;
};

/* Fill it with one of these, once. False means out of memory. */
bool function_sizes_of_elf(struct function_sizes *sizes, Elf *elf);
bool function_sizes_of_owner(struct function_sizes *sizes, const segment_list *segments,
			     const char *owner);
void function_sizes_clear(struct function_sizes *sizes);

enum size_verdict {
	SIZE_NO_SUCH_NAME,
	SIZE_DIFFERS,
	SIZE_FITS_ONE,
	SIZE_FITS_SEVERAL,
};

struct size_match {
	enum size_verdict verdict;
	uint64_t start, size; /* of the function that fits, or else of one with that name */
};

struct size_match function_sizes_match(const struct function_sizes *sizes, const char *name,
				       uint64_t size);
