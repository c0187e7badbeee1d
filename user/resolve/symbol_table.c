#include "resolve/symbol_table.h"

#include "util/basics.h"

#define NO_NAME UINT32_MAX

/* Reaches to the next entry. */
struct entry {
	uint32_t offset;
	uint32_t name;
};

/*
 * The span is cut into about as many equal buckets as there are entries, and each bucket knows the
 * entry that holds its first byte. That leaves a step or two of the binary search.
 */
struct symbol_table {
	uint64_t start, span;
	unsigned int bucket_shift;
	uint32_t *buckets;
	char *names;
	struct entry entries[];
};

static size_t fill_entries(struct symbol_table *table, const struct symbol_list *list, size_t first,
			   size_t past)
{
	size_t count = 0;
	char *name = table->names;

	table->entries[count++] = (struct entry){0, NO_NAME};
	for (size_t i = first; i < past; i++) {
		const struct symbol *symbol = &list->symbols.items[i];
		struct entry entry = {(uint32_t)(symbol->address - table->start), NO_NAME};

		if (symbol_names_code(symbol->role)) {
			entry.name = (uint32_t)(name - table->names);
			name = stpcpy(name, symbol_name(list, symbol)) + 1;
		}
		table->entries[count++] = entry;
	}
	return count;
}

static void fill_buckets(struct symbol_table *table, size_t bucket_count, size_t entry_count)
{
	uint32_t entry = 0;

	for (uint64_t bucket = 0; bucket < bucket_count; bucket++) {
		while (entry + 1 < entry_count &&
		       table->entries[entry + 1].offset <= bucket << table->bucket_shift)
			entry++;
		table->buckets[bucket] = entry;
	}
}

struct symbol_table *symbol_table_new(const struct symbol_list *list, uint64_t start, uint64_t end)
{
	uint64_t span = MIN(end - start, SYMBOL_TABLE_MAX_SPAN);
	size_t first = symbol_list_search(list, start),
	       past = symbol_list_search(list, start + span);
	size_t entry_count = past - first + 1, name_bytes = 0;
	unsigned int shift = 0;

	for (size_t i = first; i < past; i++)
		if (symbol_names_code(list->symbols.items[i].role))
			name_bytes += strlen(symbol_name(list, &list->symbols.items[i])) + 1;
	while (span >> shift > entry_count)
		shift++;

	size_t bucket_count = (span >> shift) + 2;
	struct symbol_table *table = malloc(sizeof(*table) + entry_count * sizeof(struct entry) +
					    bucket_count * sizeof(uint32_t) + name_bytes);

	if (!table)
		return NULL;
	*table = (struct symbol_table){.start = start, .span = span, .bucket_shift = shift};
	table->buckets = (uint32_t *)(table->entries + entry_count);
	table->names = (char *)(table->buckets + bucket_count);
	fill_buckets(table, bucket_count, fill_entries(table, list, first, past));
	return table;
}

const char *symbol_table_find(const struct symbol_table *table, uint64_t address, uint64_t *start)
{
	uint64_t offset = address - table->start;

	if (offset >= table->span)
		return NULL;

	const uint32_t *bucket = &table->buckets[offset >> table->bucket_shift];
	const struct entry *entry = &table->entries[bucket[0]];

	for (uint32_t left = bucket[1] - bucket[0] + 1; left > 1; left -= left / 2)
		entry += entry[left / 2].offset <= offset ? left / 2 : 0;
	*start = table->start + entry->offset;
	return entry->name == NO_NAME ? NULL : table->names + entry->name;
}
