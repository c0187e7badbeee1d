/* Finds an address's line and inlined calls in DWARF, reading only the unit that holds it. */
#pragma once

#include "resolve/dwarf/source_frames.h"

#include <elfutils/libdw.h>

/* Scopes inside scopes, lexical blocks included. An address any deeper gets no answer. */
#define DWARF_MAX_NESTING 512

struct dwarf_index;

/* `dwarf` must outlive it. NULL means out of memory. */
struct dwarf_index *dwarf_index_new(Dwarf *dwarf);
void dwarf_index_free(struct dwarf_index *index);

/* Replaces `frames`, with nothing where the DWARF does not say. False means out of memory. */
bool dwarf_index_find(struct dwarf_index *index, uint64_t address, source_frames *frames);
