/* The functions of one segment, frozen into flat arrays. */
#pragma once

#include "resolve/kernel/symbol_list.h"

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
