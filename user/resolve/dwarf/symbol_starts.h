/* Where an ELF file's functions start, by the names that a profile gives them. */
#pragma once

#include "util/intern.h"

#include <gelf.h>

/* All zeroes is an empty one. */
struct symbol_starts {
	struct intern names;
	VEC(uint64_t) start_of_name; /* unless functions share the name */
	struct intern shared; /* each name and start of those that do */
};

/* A relocatable file's sections must have their addresses by now. False means out of memory. */
bool symbol_starts_read(struct symbol_starts *starts, Elf *elf);
void symbol_starts_clear(struct symbol_starts *starts);

/* Of several functions with that name, only one that starts at `expected` is taken. */
bool symbol_starts_find(const struct symbol_starts *starts, const char *name, uint64_t expected,
			uint64_t *start);
