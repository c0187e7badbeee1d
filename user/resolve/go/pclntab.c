#include "resolve/go/pclntab.h"

#include "resolve/elf/relocations.h"

#define HEADER_SIZE 8
#define MAX_NAME_LENGTH (4 * KIB)
#define MAX_VALUE_TABLE_SIZE (16 * KIB)
/* How many places may look like a table's header, before the search gives up. */
#define MAX_CANDIDATES 8

/* In a function's record, after its address. */
#define RECORD_NAME 0
#define RECORD_FRAME_SIZES 12

/* The words of the runtime's `moduledata`. */
enum {
	MODULE_TABLE,
	MODULE_NAMES,
	MODULE_FIRST_PC = 20,
	MODULE_LAST_PC,
	MODULE_TEXT
};

struct pclntab_format {
	uint32_t magic;
	/* Which words of the header say where these parts are. 0: the format has only one part. */
	uint8_t names_word, value_tables_word, index_word;
	uint8_t record_flags; /* or 0 */
	bool is_relative; /* addresses are 32-bit offsets into the text */
};

static const struct pclntab_format formats[] = {
	{0xfffffffb}, /* Go 1.2 */
	{0xfffffffa, 2, 5, 6, 33}, /* 1.16 */
	{0xfffffff0, 3, 6, 7, 33, true}, /* 1.18 */
	{0xfffffff1, 3, 6, 7, 37, true}, /* 1.20 */
};

/* Gives 0 for what lies outside. */
static uint64_t number_in(const uint8_t *bytes, size_t size, uint64_t at, size_t width)
{
	uint64_t wide;
	uint32_t narrow;

	if (at > size || size - at < width)
		return 0;
	if (width == sizeof(wide)) {
		memcpy(&wide, bytes + at, sizeof(wide));
		return wide;
	}
	memcpy(&narrow, bytes + at, sizeof(narrow));
	return narrow;
}

static uint64_t number_at(const struct pclntab *table, uint64_t at, size_t width)
{
	return number_in(table->bytes, table->size, at, width);
}

static uint64_t header_word(const struct pclntab *table, size_t word)
{
	return number_at(table, HEADER_SIZE + word * table->pointer_size, table->pointer_size);
}

static size_t address_size(const struct pclntab *table)
{
	return table->format->is_relative ? sizeof(uint32_t) : table->pointer_size;
}

/* The index alternates between addresses and the offsets of records, and ends with an address. */
static uint64_t index_item(const struct pclntab *table, uint64_t item)
{
	return number_at(table, table->index + item * address_size(table), address_size(table));
}

static bool read_header(struct pclntab *table, const uint8_t *bytes, size_t size)
{
	const struct pclntab_format *format = formats;
	uint64_t magic = number_in(bytes, size, 0, sizeof(uint32_t));

	while (format < formats + ARRAY_SIZE(formats) && format->magic != magic)
		format++;
	if (format == formats + ARRAY_SIZE(formats) || size < HEADER_SIZE || bytes[4] || bytes[5] ||
	    (bytes[6] != 1 && bytes[6] != 2 && bytes[6] != 4) || (bytes[7] != 4 && bytes[7] != 8))
		return false;
	*table = (struct pclntab){bytes, size, format, bytes[6], bytes[7]};
	table->function_count = header_word(table, 0);
	table->index = HEADER_SIZE + table->pointer_size;
	if (format->index_word) {
		table->names = header_word(table, format->names_word);
		table->value_tables = header_word(table, format->value_tables_word);
		table->index = table->records = header_word(table, format->index_word);
	}
	return table->names < size && table->value_tables < size && table->index < size &&
	       table->function_count &&
	       table->function_count < (size - table->index) / (2 * address_size(table));
}

static uint64_t module_word(const struct pclntab *table, const Elf_Data *data, size_t module,
			    size_t word)
{
	return number_in(data->d_buf, data->d_size, module + word * table->pointer_size,
			 table->pointer_size);
}

/*
 * The header stopped saying where the text is in Go 1.26, and C code can come first in .text. So
 * this finds the runtime's own description of the module, which starts with the table's address.
 * Its last address disagrees if a linker has moved parts of the text apart.
 */
static bool find_text(struct pclntab *table, Elf *elf, uint64_t address)
{
	Elf_Scn *section =
		elf_file_section(elf, ".go.module") ?: elf_file_section(elf, ".noptrdata");
	const Elf_Data *data = relocated_data(elf, section);

	for (size_t at = 0; data && at < data->d_size; at += table->pointer_size) {
		if (module_word(table, data, at, MODULE_TABLE) != address ||
		    module_word(table, data, at, MODULE_NAMES) != address + table->names)
			continue;
		table->text = module_word(table, data, at, MODULE_TEXT);
		return module_word(table, data, at, MODULE_FIRST_PC) ==
			       table->text + index_item(table, 0) &&
		       module_word(table, data, at, MODULE_LAST_PC) ==
			       table->text + index_item(table, 2 * table->function_count);
	}
	return false;
}

static bool search_section(struct pclntab *table, Elf *elf, const char *name)
{
	Elf_Scn *section = elf_file_section(elf, name);
	const Elf_Data *data = relocated_data(elf, section);
	struct pclntab_function first;
	GElf_Shdr header;
	int candidates = 0;

	if (!data || !gelf_getshdr(section, &header))
		return false;
	for (size_t at = 0; at < data->d_size && candidates < MAX_CANDIDATES;
	     at += sizeof(uint32_t)) {
		if (!read_header(table, (const uint8_t *)data->d_buf + at, data->d_size - at))
			continue;
		if (pclntab_function(table, 0, &first) &&
		    (!table->format->is_relative || find_text(table, elf, header.sh_addr + at)))
			return true;
		candidates++;
	}
	return false;
}

bool pclntab_find(struct pclntab *table, Elf *elf)
{
	/* In position-independent code, a C linker merges the second section into the third. */
	return search_section(table, elf, ".gopclntab") ||
	       search_section(table, elf, ".data.rel.ro.gopclntab") ||
	       (elf_file_section(elf, ".noptrdata") && search_section(table, elf, ".data.rel.ro"));
}

static bool take_varint(const uint8_t **at, const uint8_t *end, uint32_t *value)
{
	*value = 0;
	for (int shift = 0; shift < 32 && *at < end; shift += 7) {
		uint8_t byte = *(*at)++;

		*value |= (uint32_t)(byte & 0x7f) << shift;
		if (!(byte & 0x80))
			return true;
	}
	return false;
}

/*
 * A table is pairs of a change in the value, from -1, and the number of instructions that have it.
 * Gives where it stopped: after the pair for `instruction`, or at the table's end.
 */
static const uint8_t *walk_values(const uint8_t *start, size_t length, uint64_t instruction,
				  int32_t *found)
{
	const uint8_t *at = start, *end = start + length;
	uint32_t value = UINT32_MAX, change, count;

	*found = -1;
	while (take_varint(&at, end, &change) && (change || at == start + 1) &&
	       take_varint(&at, end, &count)) {
		value += change & 1 ? ~(change >> 1) : change >> 1;
		if (instruction < count) {
			*found = (int32_t)value;
			break;
		}
		instruction -= count;
	}
	return at;
}

bool pclntab_value_at(const uint8_t *values, size_t length, uint64_t instruction, int32_t *value)
{
	walk_values(values, length, instruction, value);
	return *value >= 0;
}

static void find_frame_sizes(const struct pclntab *table, uint64_t offset,
			     struct pclntab_function *function)
{
	uint64_t at = table->value_tables + offset;
	int32_t unused;

	if (!offset || at >= table->size)
		return;

	const uint8_t *start = table->bytes + at;
	const uint8_t *end = walk_values(start, MIN(table->size - at, MAX_VALUE_TABLE_SIZE),
					 UINT64_MAX, &unused);

	function->frame_sizes = start;
	function->frame_sizes_length = (size_t)(end - start);
}

bool pclntab_function(const struct pclntab *table, uint64_t number,
		      struct pclntab_function *function)
{
	uint64_t start = index_item(table, 2 * number), end = index_item(table, 2 * number + 2);
	uint64_t record = table->records + index_item(table, 2 * number + 1);
	uint64_t fields = record + address_size(table),
		 flags = fields + table->format->record_flags;
	uint64_t name = table->names + number_at(table, fields + RECORD_NAME, sizeof(uint32_t));

	if (record >= table->size || flags >= table->size || name >= table->size || end < start ||
	    end - start > UINT32_MAX || number_at(table, record, address_size(table)) != start)
		return false;
	*function = (struct pclntab_function){table->text + start, table->text + end,
					      (const char *)table->bytes + name};
	function->name_length = strnlen(function->name, MIN(table->size - name, MAX_NAME_LENGTH));
	if (table->format->record_flags)
		function->flags = table->bytes[flags] & (PCLNTAB_OUTERMOST | PCLNTAB_WRITES_SP);
	find_frame_sizes(table, number_at(table, fields + RECORD_FRAME_SIZES, sizeof(uint32_t)),
			 function);
	return true;
}
