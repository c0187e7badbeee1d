#include "resolve/elf/function_table.h"

/* How many symbols may lie inside a function, before an address after them goes unnamed. */
#define MAX_NESTED 16

void function_table_clear(struct function_table *table)
{
	VEC_FREE(&table->functions);
	VEC_FREE(&table->names);
}

static bool is_in_code(Elf *elf, const GElf_Sym *symbol)
{
	GElf_Shdr section;

	return gelf_getshdr(elf_getscn(elf, symbol->st_shndx), &section) &&
	       (section.sh_flags & SHF_EXECINSTR);
}

static bool is_function(Elf *elf, const GElf_Sym *symbol)
{
	int type = GELF_ST_TYPE(symbol->st_info);

	if (symbol->st_shndx == SHN_UNDEF || symbol->st_shndx >= SHN_LORESERVE ||
	    symbol->st_size > UINT32_MAX)
		return false;
	/* Assembly often gives a size and no type. */
	if (type == STT_NOTYPE)
		return symbol->st_size && is_in_code(elf, symbol);
	return type == STT_FUNC || type == STT_GNU_IFUNC;
}

static char traits_of(const GElf_Sym *symbol)
{
	return (char)((GELF_ST_BIND(symbol->st_info) == STB_LOCAL ? FUNCTION_IS_LOCAL : 0) |
		      (GELF_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC ? FUNCTION_IS_INDIRECT : 0));
}

static bool add_function(struct function_table *table, const GElf_Sym *symbol,
			 const Elf_Data *strings)
{
	const char *name = (const char *)strings->d_buf + symbol->st_name;
	size_t length =
		strnlen(name, MIN(strings->d_size - symbol->st_name, FUNCTION_MAX_NAME_LENGTH));
	const char *version = memmem(name, length, "@", 1);

	/* Go has "@" in its module paths, but never before a capital. */
	if (version && version + 1 < name + length && version[1] >= '@' && version[1] <= 'Z')
		length = (size_t)(version - name);

	size_t at = table->names.count + 1, end = at + length + 1;

	if (!length || end > FUNCTION_MAX_NAME_BYTES)
		return true;
	if (!VEC_RESERVE(&table->names, end))
		return false;
	table->names.items[at - 1] = traits_of(symbol);
	memcpy(table->names.items + at, name, length);
	table->names.items[at + length] = '\0';
	table->names.count = end;
	/* With no size, only the first instruction is known to be the function's. */
	return VEC_PUSH(&table->functions,
			(struct function){symbol->st_value, (uint32_t)MAX(symbol->st_size, 1),
					  (uint32_t)at});
}

bool function_table_add(struct function_table *table, Elf *elf, uint32_t section_type)
{
	GElf_Shdr header;
	GElf_Sym symbol;
	Elf_Scn *section = elf_section_of_type(elf, section_type, &header);

	if (!section)
		return true;

	Elf_Data *symbols = elf_file_data(section);
	const Elf_Data *strings = elf_file_data(elf_getscn(elf, header.sh_link));

	for (int i = 0; strings && gelf_getsym(symbols, i, &symbol); i++)
		if (symbol.st_name < strings->d_size && is_function(elf, &symbol) &&
		    !add_function(table, &symbol, strings))
			return false;
	return true;
}

/* Outer functions before those inside them. */
static int by_range(const void *left, const void *right)
{
	const struct function *a = left, *b = right;

	return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(b->size, a->size);
}

/* `read` rather than `__libc_read`, `free` rather than `cfree`. */
static bool is_better_known(const char *a, const char *b)
{
	int order = COMPARE(strspn(a, "_"), strspn(b, "_"));

	order = order ? order : COMPARE(a[-1] & FUNCTION_IS_LOCAL, b[-1] & FUNCTION_IS_LOCAL);
	order = order ? order : COMPARE(strlen(a), strlen(b));
	return (order ? order : strcmp(a, b)) < 0;
}

void function_table_freeze(struct function_table *table)
{
	struct function *kept = NULL;

	VEC_SORT(&table->functions, by_range);
	VEC_FOR_EACH(function, &table->functions) {
		bool is_alias = kept && kept->start == function->start &&
				(kept->size == function->size || function->size == 1);

		if (!is_alias) {
			kept = kept ? kept + 1 : table->functions.items;
			*kept = *function;
		} else if (is_better_known(function_name(table, function),
					   function_name(table, kept))) {
			kept->name = function->name;
		}
	}
	table->functions.count = kept ? (size_t)(kept - table->functions.items) + 1 : 0;
}

const struct function *function_table_find(const struct function_table *table, uint64_t address)
{
	const struct function *functions = table->functions.items;
	size_t low = VEC_COUNT_BEFORE(function, &table->functions, function->start <= address);

	for (size_t back = 1; back <= MIN(low, MAX_NESTED); back++)
		if (address - functions[low - back].start < functions[low - back].size)
			return &functions[low - back];
	return NULL;
}
