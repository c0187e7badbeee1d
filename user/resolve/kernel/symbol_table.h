/*
 * One owner's symbols. They are read into a symbol_list, of which all zeroes is an empty one, and
 * each segment's share is then frozen into the flat arrays of a symbol_table.
 */
#pragma once

#include "resolve/kernel/symbol_names.h"
#include "util/vec.h"

#include <stdint.h>

struct symbol {
	uint64_t address;
	uint32_t name; /* in the list's `names`, if the role is one that names code */
	enum symbol_role role;
};

/* Shared by a list and the tables that are made from it, so that no name is copied. */
struct name_pool {
	VEC(char) bytes;
	size_t users;
};

struct symbol_list {
	VEC(struct symbol) symbols;
	struct name_pool *names; /* NULL until there is one */
	bool unsorted;
};

void symbol_list_clear(struct symbol_list *list);

/* False means out of memory. */
bool symbol_list_add(struct symbol_list *list, uint64_t address, enum symbol_role role,
		     const char *name);

/* Sorts the list, and keeps the best symbol at each address. */
void symbol_list_settle(struct symbol_list *list);

/* In a settled list: the index of the first symbol at or above `address`, or the count. */
size_t symbol_list_search(const struct symbol_list *list, uint64_t address);

static inline const char *symbol_name(const struct symbol_list *list, const struct symbol *symbol)
{
	return list->names->bytes.items + symbol->name;
}

/* Offsets are 32 bits wide. */
#define SYMBOL_TABLE_MAX_SPAN UINT32_MAX

struct symbol_table;

/* From a settled list's symbols in start..end. NULL means out of memory. */
struct symbol_table *symbol_table_new(const struct symbol_list *list, uint64_t start, uint64_t end);
void symbol_table_free(struct symbol_table *table);

/* The name of the function that holds `address`, and where that starts; or NULL. */
const char *symbol_table_find(const struct symbol_table *table, uint64_t address, uint64_t *start);

/* Where a function of this name starts, or 0. It looks at every one. */
uint64_t symbol_table_address_of(const struct symbol_table *table, const char *name);

/* Where the function or gap that holds `address` ends. The table must span that address. */
uint64_t symbol_table_end_of(const struct symbol_table *table, uint64_t address);

/* The name is NULL where a gap starts. False stops the visit. */
typedef bool symbol_visitor(void *context, const char *name, uint64_t address);
bool symbol_table_visit(const struct symbol_table *table, symbol_visitor *visit, void *context);
