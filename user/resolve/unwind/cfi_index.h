/*
 * Lists the entries of an .eh_frame that libdw may safely run. It allocates for any register number
 * and any depth of remembered states, so a few crafted bytes could otherwise cost gigabytes.
 */
#pragma once

#include "util/vec.h"

#include <libelf.h>
#include <stdint.h>

#define CFI_MAX_REGISTER 255
#define CFI_MAX_REMEMBERED_STATES 64
#define CFI_MAX_EXPRESSION_SIZE 1024

/* Starts as a row of .eh_frame_hdr with absolute addresses. */
struct cfi_index_row {
	uint64_t function, entry;
	uint64_t length;
};

typedef VEC(struct cfi_index_row) cfi_index;

/*
 * Sorted by function. `frames` is loaded at `address`, in a 64-bit file of our own byte order.
 * False means out of memory.
 */
bool cfi_index_build(const unsigned char ident[EI_NIDENT], Elf_Data *frames, uint64_t address,
		     cfi_index *index);
