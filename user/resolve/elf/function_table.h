/* The functions of a user binary: gathered from symbol tables, frozen, and then searched. */
#pragma once

#include "resolve/elf/elf_file.h"
#include "util/vec.h"

#define FUNCTION_MAX_NAME_LENGTH (4 * KIB)
#define FUNCTION_MAX_NAME_BYTES (512 * MIB)

struct function {
	uint64_t start;
	uint32_t size;
	uint32_t name; /* in function_table.names, after a byte of enum function_traits */
};

enum function_traits {
	FUNCTION_IS_LOCAL = 1,
	FUNCTION_IS_INDIRECT = 2, /* its code only chooses an implementation, as strlen's does */
	FUNCTION_IS_LABEL = 4, /* it has neither a type nor a size */
};

/* All zeroes is an empty one. */
struct function_table {
	VEC(struct function) functions;
	VEC(char) names;
	/* For sizeless_extend(): each reaches to the end of its section. */
	VEC(struct function) sizeless;
	bool has_local_symbols;
};

void function_table_clear(struct function_table *table);

/* Adds what the section of that type (SHT_SYMTAB, SHT_DYNSYM) has. False: out of memory. */
bool function_table_add(struct function_table *table, Elf *elf, uint32_t section_type);
/* `name` need not be terminated. */
bool function_table_add_named(struct function_table *table, uint64_t start, uint64_t size,
			      const char *name, size_t length);
/* Adds those of `more` that `table` has no symbol for. It is frozen before and after. */
bool function_table_fill(struct function_table *table, const struct function_table *more);
/* Sorts, and keeps the best known of each function's aliases. */
void function_table_freeze(struct function_table *table);

/* The innermost function whose own size covers the address, or NULL. */
const struct function *function_table_find(const struct function_table *table, uint64_t address);

static inline const char *function_name(const struct function_table *table,
					const struct function *function)
{
	return table->names.items + function->name;
}

static inline bool function_is_indirect(const struct function_table *table,
					const struct function *function)
{
	return function_name(table, function)[-1] & FUNCTION_IS_INDIRECT;
}
