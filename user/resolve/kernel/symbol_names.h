/* What a kernel symbol's name says about it. The same rules serve kallsyms and vmlinux. */
#pragma once

#include <stdbool.h>

/* Where symbols share an address, the one whose role comes first here is kept. */
enum symbol_role {
	SYMBOL_FUNCTION,
	SYMBOL_WEAK,
	SYMBOL_STAND_IN, /* looks like a marker or an alias, but names code if nothing else does */
	SYMBOL_BOUNDARY, /* padding or a section marker: ends a function, and names nothing */
	SYMBOL_DATA,
	SYMBOL_IGNORED, /* a constant or an assembler's note: neither names nor ends anything */
};

static inline bool symbol_names_code(enum symbol_role role)
{
	return role < SYMBOL_BOUNDARY;
}

/* Demotes `role`, which comes from the symbol's type, as far as its name requires. */
enum symbol_role symbol_role_of(const char *name, enum symbol_role role);

/* The head of the kernel's list of modules. */
#define MODULE_LIST_SYMBOL "modules"

/* Whether this may be where the linker says that a section starts or stops, or the list above. */
bool symbol_may_be_marker(const char *name);

/* Negative if `a` is the better name for an address, which mostly is the kernel's choice. */
int symbol_compare_aliases(const char *a, const char *b);
