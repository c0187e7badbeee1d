#include "resolve/elf/relocations.h"

#define MAX_NAME_LENGTH (4 * KIB)

static bool enter_next_section(struct relocation_cursor *cursor)
{
	GElf_Shdr header;

	while ((cursor->section = elf_nextscn(cursor->elf, cursor->section))) {
		/* Sections can overlap, so the limit is on all of them together. */
		if (!gelf_getshdr(cursor->section, &header) || header.sh_type != SHT_RELA ||
		    !(header.sh_flags & SHF_ALLOC) ||
		    header.sh_size > ELF_MAX_SECTION_SIZE - cursor->bytes_read)
			continue;
		cursor->bytes_read += header.sh_size;
		cursor->entries = elf_file_data(cursor->section);
		cursor->symbol_section = header.sh_link;
		cursor->next = 0;
		return true;
	}
	return false;
}

bool relocations_next(struct relocation_cursor *cursor, GElf_Rela *relocation)
{
	while (!gelf_getrela(cursor->entries, cursor->next++, relocation))
		if (!enter_next_section(cursor))
			return false;
	return true;
}

const char *relocation_symbol(const struct relocation_cursor *cursor, const GElf_Rela *relocation,
			      size_t *length)
{
	Elf_Scn *symbols = elf_getscn(cursor->elf, cursor->symbol_section);
	GElf_Shdr header;
	GElf_Sym symbol;

	if (!gelf_getshdr(symbols, &header) ||
	    !gelf_getsym(elf_file_data(symbols), (int)GELF_R_SYM(relocation->r_info), &symbol))
		return NULL;

	const Elf_Data *strings = elf_file_data(elf_getscn(cursor->elf, header.sh_link));

	if (!strings || symbol.st_name >= strings->d_size)
		return NULL;

	const char *name = (const char *)strings->d_buf + symbol.st_name;

	*length = strnlen(name, MIN(strings->d_size - symbol.st_name, MAX_NAME_LENGTH));
	return *length ? name : NULL;
}

Elf_Data *relocated_data(Elf *elf, Elf_Scn *section)
{
	struct relocation_cursor cursor = {elf};
	Elf_Data *data = elf_file_data(section);
	GElf_Shdr header;
	GElf_Rela relocation;
	size_t word = sizeof(relocation.r_addend);

	if (!data || data->d_size < word || gelf_getclass(elf) != ELFCLASS64 ||
	    !gelf_getshdr(section, &header))
		return data;
	while (relocations_next(&cursor, &relocation)) {
		uint64_t at = relocation.r_offset - header.sh_addr;

		if (!GELF_R_SYM(relocation.r_info) && at <= data->d_size - word)
			memcpy((char *)data->d_buf + at, &relocation.r_addend, word);
	}
	return data;
}
