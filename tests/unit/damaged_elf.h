/* A copy of the running test program, for a test to damage. */
#pragma once

#include <gelf.h>

/* A file in memory, and the header of one of its sections. */
struct damaged_elf {
	int fd;
	GElf_Shdr section;
	uint64_t name_at; /* where the section's name is in the file */
};

struct damaged_elf damaged_elf_new(const char *section);
void damaged_elf_put(const struct damaged_elf *file, uint64_t offset, char byte);
