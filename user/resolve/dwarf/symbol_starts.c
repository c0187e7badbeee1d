#include "resolve/dwarf/symbol_starts.h"

#include "resolve/elf/demangle.h"
#include "resolve/elf/elf_file.h"

#define SHARED_NAME UINT64_MAX

static bool add_shared(struct symbol_starts *starts, uint32_t name, uint64_t start)
{
	uint64_t key[] = {name, start};

	return intern_add(&starts->shared, key, sizeof(key)) != INTERN_NONE;
}

static bool add_symbol(struct symbol_starts *starts, const char *symbol, uint64_t start)
{
	char buffer[DEMANGLED_SIZE];
	const char *text = demangle(symbol, buffer);
	/* What follows an '@' is a version, which profiles leave out. */
	uint32_t name = intern_add(&starts->names, text, strcspn(text, "@"));

	if (name == INTERN_NONE)
		return false;
	if (name == starts->start_of_name.count)
		return VEC_PUSH(&starts->start_of_name, start);

	uint64_t earlier = starts->start_of_name.items[name];

	if (earlier == start)
		return true;
	starts->start_of_name.items[name] = SHARED_NAME;
	return (earlier == SHARED_NAME || add_shared(starts, name, earlier)) &&
	       add_shared(starts, name, start);
}

bool symbol_starts_read(struct symbol_starts *starts, Elf *elf)
{
	Elf_Scn *table = elf_file_section(elf, ".symtab");
	Elf_Data *symbols = elf_file_data(table);
	GElf_Shdr table_header, section;
	GElf_Ehdr file;
	GElf_Sym symbol;

	if (!symbols || !gelf_getshdr(table, &table_header) || !gelf_getehdr(elf, &file))
		return true;
	for (int i = 0; gelf_getsym(symbols, i, &symbol); i++) {
		const char *name = elf_strptr(elf, table_header.sh_link, symbol.st_name);

		if (!name || !*name || symbol.st_shndx >= SHN_LORESERVE ||
		    !gelf_getshdr(elf_getscn(elf, symbol.st_shndx), &section) ||
		    !(section.sh_flags & SHF_EXECINSTR))
			continue;
		if (!add_symbol(starts, name,
				symbol.st_value + (file.e_type == ET_REL ? section.sh_addr : 0)))
			return false;
	}
	return true;
}

void symbol_starts_clear(struct symbol_starts *starts)
{
	intern_clear(&starts->names);
	VEC_FREE(&starts->start_of_name);
	intern_clear(&starts->shared);
}

bool symbol_starts_find(const struct symbol_starts *starts, const char *name, uint64_t expected,
			uint64_t *start)
{
	uint32_t id = intern_find(&starts->names, name, strlen(name));
	uint64_t key[] = {id, expected};

	if (id == INTERN_NONE)
		return false;
	*start = starts->start_of_name.items[id];
	if (*start != SHARED_NAME)
		return true;
	*start = expected;
	return intern_find(&starts->shared, key, sizeof(key)) != INTERN_NONE;
}
