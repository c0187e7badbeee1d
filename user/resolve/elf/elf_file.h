/*
 * libelf for files that may be hostile, or cut short while we read: nothing is mapped, and no
 * size that a file claims is believed past a limit.
 */
#pragma once

#include "resolve/build_id.h"
#include "util/basics.h"
#include "util/scope.h"

#include <gelf.h>

#define ELF_MAX_SECTION_SIZE (512 * MIB)

DEFINE_AUTO(Elf *, elf_end)

/* NULL unless it is an executable or a shared object. `fd` or `bytes` must outlive the result. */
Elf *elf_file_from_fd(int fd);
Elf *elf_file_from_memory(char *bytes, size_t size);

Elf_Scn *elf_file_section(Elf *elf, const char *name);
/* NULL for a section that is missing, empty, compressed, unreadable or over the limit. */
Elf_Data *elf_file_data(Elf_Scn *section);
