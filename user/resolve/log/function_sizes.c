#include "resolve/log/function_sizes.h"

#include "resolve/elf/elf_file.h"

struct sized_function {
	uint32_t name;
	/* The loader decides what follows a section, so its last function may seem larger. */
	bool is_last;
	uint64_t start, size;
};

struct symbol_edge {
	uint64_t address;
	bool ends_section;
};

/* A NULL name is a symbol that only ends the function before it. */
static bool add_symbol(void *context, const char *name, uint64_t address)
{
	struct function_sizes *sizes = context;
	uint32_t id = name ? intern_add(&sizes->names, name, strlen(name)) : 0;

	return id != INTERN_NONE && VEC_PUSH(&sizes->edges, (struct symbol_edge){address}) &&
	       (!name ||
		VEC_PUSH(&sizes->functions, (struct sized_function){id, .start = address}));
}

static bool end_section(struct function_sizes *sizes, uint64_t address)
{
	return VEC_PUSH(&sizes->edges, (struct symbol_edge){address, true});
}

static int by_address(const void *left, const void *right)
{
	const struct symbol_edge *a = left, *b = right;

	return a->address != b->address ? COMPARE(a->address, b->address)
					: COMPARE(b->ends_section, a->ends_section);
}

/* Within a name, those whose size is certain come first, by size. */
static int by_name_and_size(const void *left, const void *right)
{
	const struct sized_function *a = left, *b = right;

	if (a->name != b->name)
		return COMPARE(a->name, b->name);
	return a->is_last != b->is_last ? COMPARE(a->is_last, b->is_last)
					: COMPARE(a->size, b->size);
}

static bool settle(struct function_sizes *sizes)
{
	VEC_SORT(&sizes->edges, by_address);
	VEC_FOR_EACH(function, &sizes->functions) {
		size_t next =
			VEC_COUNT_BEFORE(edge, &sizes->edges, edge->address <= function->start);

		function->is_last =
			next == sizes->edges.count || sizes->edges.items[next].ends_section;
		if (next < sizes->edges.count)
			function->size = sizes->edges.items[next].address - function->start;
	}
	VEC_SORT(&sizes->functions, by_name_and_size);
	VEC_FREE(&sizes->edges);
	return true;
}

static bool add_elf_symbol(struct function_sizes *sizes, Elf *elf, const GElf_Sym *symbol,
			   const char *name, bool is_relocatable)
{
	enum symbol_role role = symbol_role_of(name, SYMBOL_FUNCTION);
	GElf_Shdr section;

	if (role == SYMBOL_IGNORED || symbol->st_shndx >= SHN_LORESERVE ||
	    !gelf_getshdr(elf_getscn(elf, symbol->st_shndx), &section) ||
	    !(section.sh_flags & SHF_EXECINSTR))
		return true;
	return add_symbol(sizes, symbol_names_code(role) ? name : NULL,
			  symbol->st_value + (is_relocatable ? section.sh_addr : 0));
}

bool function_sizes_of_elf(struct function_sizes *sizes, Elf *elf)
{
	GElf_Shdr table, section;
	Elf_Data *symbols = elf_file_data(elf_section_of_type(elf, SHT_SYMTAB, &table));
	GElf_Ehdr file;
	GElf_Sym symbol;

	if (!symbols || !gelf_getehdr(elf, &file))
		return true;
	for (int i = 0; gelf_getsym(symbols, i, &symbol); i++) {
		const char *name = elf_strptr(elf, table.sh_link, symbol.st_name);

		if (name && *name &&
		    !add_elf_symbol(sizes, elf, &symbol, name, file.e_type == ET_REL))
			return false;
	}
	for (Elf_Scn *next = NULL; (next = elf_nextscn(elf, next));)
		if (gelf_getshdr(next, &section) && section.sh_flags & SHF_EXECINSTR &&
		    !end_section(sizes, section.sh_addr + section.sh_size))
			return false;
	return settle(sizes);
}

bool function_sizes_of_owner(struct function_sizes *sizes, const segment_list *segments,
			     const char *owner)
{
	VEC_FOR_EACH(part, segments) {
		const struct code_segment *whole = part->claim->payload;

		if (!whole->symbols || part->start != whole->start.address ||
		    !equals(whole->owner, owner))
			continue;
		/* The segment's end may be an estimate, so it says nothing of the last size. */
		if (!symbol_table_visit(whole->symbols, add_symbol, sizes) ||
		    !end_section(sizes, sizes->edges.items[sizes->edges.count - 1].address + 1))
			return false;
	}
	return settle(sizes);
}

void function_sizes_clear(struct function_sizes *sizes)
{
	intern_clear(&sizes->names);
	VEC_FREE(&sizes->functions);
	VEC_FREE(&sizes->edges);
}

static size_t count_before(const struct function_sizes *sizes, uint32_t name, bool is_last,
			   uint64_t size)
{
	struct sized_function key = {name, is_last, .size = size};

	return VEC_COUNT_BEFORE(function, &sizes->functions, by_name_and_size(function, &key) < 0);
}

struct size_match function_sizes_match(const struct function_sizes *sizes, const char *name,
				       uint64_t size)
{
	uint32_t id = intern_find(&sizes->names, name, strlen(name));

	if (id == INTERN_NONE)
		return (struct size_match){SIZE_NO_SUCH_NAME};

	uint64_t larger = add_saturating(size, 1);
	size_t equal = count_before(sizes, id, false, size),
	       last = count_before(sizes, id, true, 0);
	size_t equals_count = count_before(sizes, id, false, larger) - equal;
	size_t fitting = equals_count + count_before(sizes, id, true, larger) - last;
	const struct sized_function *found =
		&sizes->functions.items[equals_count ? equal
					: fitting    ? last
						     : count_before(sizes, id, false, 0)];

	return (struct size_match){fitting > 1 ? SIZE_FITS_SEVERAL
				   : fitting   ? SIZE_FITS_ONE
					       : SIZE_DIFFERS,
				   found->start, found->size};
}
