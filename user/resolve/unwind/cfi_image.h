/*
 * An ELF file in memory that holds a program's .eh_frame and our own index of it, and nothing else.
 * libdw reads this in place of the program, so it reaches only entries that were checked.
 */
#pragma once

#include "resolve/unwind/cfi_index.h"

/* NULL if the file has no usable entry for that machine. The caller frees the result. */
char *cfi_image_new(int fd, unsigned int elf_machine, size_t *size);
/* The same from .debug_frame. */
char *cfi_image_of_debug_frame(int fd, unsigned int elf_machine, size_t *size);
/* Only the index, which says where each function starts and ends. It stays empty on failure. */
void cfi_image_index(int fd, unsigned int elf_machine, cfi_index *index);
