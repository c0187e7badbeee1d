/* One owner's symbols as they were read, on their way into tables. All zeroes is an empty list. */
#pragma once

#include "resolve/symbol_names.h"
#include "util/vec.h"

#include <stdint.h>

struct symbol {
	uint64_t address;
	uint32_t name; /* in the list's `names`, if the role is one that names code */
	enum symbol_role role;
};

struct symbol_list {
	VEC(struct symbol) symbols;
	VEC(char) names;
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
	return list->names.items + symbol->name;
}
