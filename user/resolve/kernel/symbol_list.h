/* One owner's symbols as they were read, on their way into tables. All zeroes is an empty list. */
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

/* Gives up one user's share. */
void name_pool_release(struct name_pool *pool);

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
