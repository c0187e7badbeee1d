/*
 * Gives an end to the functions of assembler code that states no size. Unwind rules say where one
 * ends. Without them it runs up to the next symbol, but only if no symbol may be missing.
 */
#pragma once

#include "resolve/elf/function_table.h"
#include "resolve/unwind/cfi_index.h"

/* The table is frozen before and after. False: out of memory. */
bool sizeless_extend(struct function_table *table, const cfi_index *unwind_entries);
