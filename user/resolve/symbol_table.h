/* The functions of one segment, frozen into a single block that free() releases. */
#pragma once

#include "resolve/symbol_list.h"

/* Offsets are 32 bits wide. */
#define SYMBOL_TABLE_MAX_SPAN UINT32_MAX

struct symbol_table;

/* From a settled list's symbols in start..end. NULL means out of memory. */
struct symbol_table *symbol_table_new(const struct symbol_list *list, uint64_t start, uint64_t end);

/* The name of the function that holds `address`, and where that starts; or NULL. */
const char *symbol_table_find(const struct symbol_table *table, uint64_t address, uint64_t *start);
