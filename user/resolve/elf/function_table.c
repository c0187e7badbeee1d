#include "resolve/elf/function_table.h"

/* How many symbols may lie inside a function, before an address after them goes unnamed. */
#define MAX_NESTED 16

void function_table_clear(struct function_table *table)
{
	VEC_FREE(&table->functions);
	VEC_FREE(&table->names);
	VEC_FREE(&table->sizeless);
	table->has_local_symbols = false;
}

/* From the symbol to the end of its section; 0 unless that holds code. */
static uint32_t code_after(Elf *elf, const GElf_Sym *symbol)
{
	GElf_Shdr section;

	if (!gelf_getshdr(elf_getscn(elf, symbol->st_shndx), &section) ||
	    !(section.sh_flags & SHF_EXECINSTR) ||
	    symbol->st_value - section.sh_addr >= section.sh_size)
		return 0;
	return (uint32_t)MIN(section.sh_addr + section.sh_size - symbol->st_value, UINT32_MAX);
}

static bool is_function(Elf *elf, const GElf_Sym *symbol)
{
	int type = GELF_ST_TYPE(symbol->st_info);

	if (symbol->st_shndx == SHN_UNDEF || symbol->st_shndx >= SHN_LORESERVE ||
	    symbol->st_size > UINT32_MAX)
		return false;
	/* Assembly often gives no type. */
	if (type == STT_NOTYPE)
		return code_after(elf, symbol);
	return type == STT_FUNC || type == STT_GNU_IFUNC;
}

static char traits_of(const GElf_Sym *symbol)
{
	return (char)((GELF_ST_BIND(symbol->st_info) == STB_LOCAL ? FUNCTION_IS_LOCAL : 0) |
		      (GELF_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC ? FUNCTION_IS_INDIRECT : 0));
}

/* Gives its place; 0 for a name that is left out; or -1 for want of memory. */
static int64_t add_name(struct function_table *table, const char *name, size_t length, char traits)
{
	size_t at = table->names.count + 1, end = at + length + 1;

	if (!length || end > FUNCTION_MAX_NAME_BYTES)
		return 0;
	if (!VEC_RESERVE(&table->names, end))
		return -1;
	table->names.items[at - 1] = traits;
	memcpy(table->names.items + at, name, length);
	table->names.items[at + length] = '\0';
	table->names.count = end;
	return (int64_t)at;
}

bool function_table_add_named(struct function_table *table, uint64_t start, uint64_t size,
			      const char *name, size_t length)
{
	int64_t at = add_name(table, name, length, 0);

	return !at || (at > 0 && VEC_PUSH(&table->functions,
					  (struct function){start, (uint32_t)size, (uint32_t)at}));
}

/* What assemblers and linkers put in for themselves. Go's linker even calls its marks functions. */
static bool is_mark(const char *name, size_t length)
{
	static const char *const prefixes[] = {
		"$", ".", "__start_", "__stop_", "runtime.text", "runtime.etext"};

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (length >= strlen(prefixes[i]) &&
		    !memcmp(name, prefixes[i], strlen(prefixes[i])))
			return true;
	return false;
}

static bool add_function(struct function_table *table, Elf *elf, const GElf_Sym *symbol,
			 const Elf_Data *strings)
{
	const char *name = (const char *)strings->d_buf + symbol->st_name;
	size_t length =
		strnlen(name, MIN(strings->d_size - symbol->st_name, FUNCTION_MAX_NAME_LENGTH));
	const char *version = memmem(name, length, "@", 1);

	/* Go has "@" in its module paths, but never before a capital. */
	if (version && version + 1 < name + length && version[1] >= '@' && version[1] <= 'Z')
		length = (size_t)(version - name);

	bool is_label = !symbol->st_size && GELF_ST_TYPE(symbol->st_info) == STT_NOTYPE;

	if (!symbol->st_size && is_mark(name, length))
		return true;

	char traits = (char)(traits_of(symbol) | (is_label ? FUNCTION_IS_LABEL : 0));
	int64_t at = add_name(table, name, length, traits);
	struct function function = {symbol->st_value, symbol->st_size ? 0 : code_after(elf, symbol),
				    (uint32_t)at};

	if (at <= 0)
		return !at;
	table->has_local_symbols |= traits & FUNCTION_IS_LOCAL;
	if (!symbol->st_size && !VEC_PUSH(&table->sizeless, function))
		return false;
	/* With no size, only the first instruction is known to be the function's so far. */
	function.size = (uint32_t)MAX(symbol->st_size, 1);
	return is_label || VEC_PUSH(&table->functions, function);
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
		    !add_function(table, elf, &symbol, strings))
			return false;
	return true;
}

/* Outer functions before those inside them. */
static int by_range(const void *left, const void *right)
{
	const struct function *a = left, *b = right;

	return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(b->size, a->size);
}

/* `read` rather than `__libc_read`, `free` rather than `cfree`, an ifunc rather than its chooser.
 */
static bool is_better_known(const char *a, const char *b)
{
	int order = COMPARE(b[-1] & FUNCTION_IS_INDIRECT, a[-1] & FUNCTION_IS_INDIRECT);

	order = order ? order : COMPARE(strspn(a, "_"), strspn(b, "_"));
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

bool function_table_fill(struct function_table *table, const struct function_table *more)
{
	size_t known = table->functions.count;

	if (!VEC_RESERVE(&table->functions, known + more->functions.count))
		return false;

	struct function_table before = {.functions = table->functions};

	VEC_FOR_EACH(function, &more->functions) {
		const char *name = function_name(more, function);
		const struct function *symbol = function_table_find(&before, function->start);

		if ((!symbol || symbol->size == 1) &&
		    !function_table_add_named(table, function->start, function->size, name,
					      strlen(name)))
			return false;
	}
	if (table->functions.count > known)
		function_table_freeze(table);
	return true;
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
