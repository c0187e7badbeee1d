#include "resolve/kernel/symbol_table.h"

#include "util/basics.h"

#define NO_NAME UINT32_MAX
#define ENTRIES_PER_BUCKET 4

/* Reaches to the next entry. */
struct entry {
	uint32_t offset;
	uint32_t name;
};

/*
 * The span is cut into equal buckets, each of which knows the entry that holds its first byte. That
 * leaves a few steps of the binary search, within a cache line or two.
 */
struct symbol_table {
	uint64_t start, span;
	size_t entry_count;
	unsigned int bucket_shift;
	uint32_t *buckets;
	struct name_pool *names;
	struct entry entries[];
};

static void fill_entries(struct symbol_table *table, const struct symbol_list *list, size_t first,
			 size_t past)
{
	struct entry *entry = table->entries;

	*entry++ = (struct entry){0, NO_NAME};
	for (size_t i = first; i < past; i++) {
		const struct symbol *symbol = &list->symbols.items[i];

		*entry++ = (struct entry){(uint32_t)(symbol->address - table->start),
					  symbol_names_code(symbol->role) ? symbol->name : NO_NAME};
	}
}

/* Two passes without a branch are faster than one that is mispredicted at every bucket. */
static void fill_buckets(struct symbol_table *table, size_t bucket_count)
{
	uint64_t round_up = (UINT64_C(1) << table->bucket_shift) - 1;
	uint32_t *buckets = table->buckets, latest = 0;

	memset(buckets, 0, bucket_count * sizeof(*buckets));
	for (uint32_t entry = 0; entry < table->entry_count; entry++)
		buckets[(table->entries[entry].offset + round_up) >> table->bucket_shift] = entry;
	for (size_t bucket = 0; bucket < bucket_count; bucket++)
		buckets[bucket] = latest = MAX(latest, buckets[bucket]);
}

struct symbol_table *symbol_table_new(const struct symbol_list *list, uint64_t start, uint64_t end)
{
	uint64_t span = MIN(end - start, SYMBOL_TABLE_MAX_SPAN);
	size_t first = symbol_list_search(list, start),
	       past = symbol_list_search(list, start + span);
	size_t entry_count = past - first + 1;
	unsigned int shift = 0;

	while (span >> shift > entry_count / ENTRIES_PER_BUCKET + 1)
		shift++;

	size_t bucket_count = (span >> shift) + 2;
	struct symbol_table *table = malloc(sizeof(*table) + entry_count * sizeof(struct entry) +
					    bucket_count * sizeof(uint32_t));

	if (!table)
		return NULL;
	*table = (struct symbol_table){.start = start,
				       .span = span,
				       .entry_count = entry_count,
				       .bucket_shift = shift,
				       .names = list->names};
	table->buckets = (uint32_t *)(table->entries + entry_count);
	if (table->names)
		table->names->users++;
	fill_entries(table, list, first, past);
	fill_buckets(table, bucket_count);
	return table;
}

void symbol_table_free(struct symbol_table *table)
{
	if (table)
		name_pool_release(table->names);
	free(table);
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
	return entry->name == NO_NAME ? NULL : table->names->bytes.items + entry->name;
}

uint64_t symbol_table_address_of(const struct symbol_table *table, const char *name)
{
	for (const struct entry *entry = table->entries;
	     entry < table->entries + table->entry_count; entry++)
		if (entry->name != NO_NAME && equals(table->names->bytes.items + entry->name, name))
			return table->start + entry->offset;
	return 0;
}
