/*
 * libelf for files that may be hostile, or cut short while we read: nothing is mapped, and no
 * size that a file claims is believed past a limit.
 */
#pragma once

#include "resolve/build_id.h"
#include "util/basics.h"
#include "util/error.h"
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
Elf_Scn *elf_section_of_type(Elf *elf, uint32_t type, GElf_Shdr *header);

/* A kernel's file, such as kcore: an ELF file of any type, word size and byte order. */
struct elf_input {
	int fd;
	Elf *elf;
	GElf_Ehdr header;
};

/* `what` is the kind of file that is wanted, for the error. Closing after one is optional. */
bool elf_input_open(struct elf_input *input, const char *path, const char *what, struct error *err);
void elf_input_close(struct elf_input *input);
