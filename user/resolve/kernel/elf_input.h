/* Opens an ELF file of any word size and byte order. */
#pragma once

#include "util/error.h"

#include <gelf.h>

struct elf_input {
	int fd;
	Elf *elf;
	GElf_Ehdr header;
};

/* `what` is the kind of file that is wanted, for the error. Nothing needs closing after one. */
bool elf_input_open(struct elf_input *input, const char *path, const char *what, struct error *err);
void elf_input_close(struct elf_input *input);
