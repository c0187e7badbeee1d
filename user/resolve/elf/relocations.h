/* The relocations that the dynamic linker applies to a file, where they carry their addends. */
#pragma once

#include "resolve/elf/elf_file.h"

/* Set `elf`, and zero the rest. */
struct relocation_cursor {
	Elf *elf;
	Elf_Scn *section;
	Elf_Data *entries;
	size_t symbol_section, bytes_read;
	int next;
};

bool relocations_next(struct relocation_cursor *cursor, GElf_Rela *relocation);

/* The name of the symbol of the relocation that `cursor` gave last, not terminated; or NULL. */
const char *relocation_symbol(const struct relocation_cursor *cursor, const GElf_Rela *relocation,
			      size_t *length);

/*
 * As elf_file_data(), with the section's pointers into its own file filled in: lld leaves them 0.
 * For a file of our own byte order.
 */
Elf_Data *relocated_data(Elf *elf, Elf_Scn *section);
