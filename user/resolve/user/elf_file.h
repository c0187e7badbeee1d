/*
 * libelf for files that may be hostile, or cut short while we read: nothing is mapped, and no
 * size that a file claims is believed past a limit.
 */
#pragma once

#include "util/basics.h"
#include "util/scope.h"

#include <gelf.h>

#define ELF_MAX_SECTION_SIZE (512 * MIB)
#define BUILD_ID_MAX_BYTES 64

DEFINE_AUTO(Elf *, elf_end)

/* In lower-case hex; "" if there is none. */
struct build_id {
	char hex[2 * BUILD_ID_MAX_BYTES + 1];
};

/* NULL unless it is an executable or a shared object. `fd` or `bytes` must outlive the result. */
Elf *elf_file_from_fd(int fd);
Elf *elf_file_from_memory(char *bytes, size_t size);

Elf_Scn *elf_file_section(Elf *elf, const char *name);
/* NULL for a section that is missing, empty, compressed, unreadable or over the limit. */
Elf_Data *elf_file_data(Elf_Scn *section);

struct build_id elf_file_build_id(Elf *elf);
struct build_id build_id_from_bytes(const unsigned char *bytes, size_t size);
