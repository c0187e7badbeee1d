/* Starts libdw on a file that may be hostile, after the checks that libdw does not make. */
#pragma once

#include "util/basics.h"

#include <elfutils/libdw.h>

/* The debug sections, as they are stored and once decompressed, together. */
#define UNTRUSTED_DWARF_MAX_BYTES GIB

/* NULL if it has no DWARF, too much, or a kind that is unsafe. Adds what it takes to `*bytes`. */
Dwarf *untrusted_dwarf_begin(Elf *elf, size_t *bytes);
