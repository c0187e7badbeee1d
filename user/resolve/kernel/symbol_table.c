#include "resolve/kernel/symbol_table.h"

#include "util/basics.h"

#define NO_NAME UINT32_MAX
#define ENTRIES_PER_BUCKET 4

static void name_pool_release(struct name_pool *pool)
{
	if (!pool || --pool->users)
		return;
	VEC_FREE(&pool->bytes);
	free(pool);
}

void symbol_list_clear(struct symbol_list *list)
{
	VEC_FREE(&list->symbols);
	name_pool_release(list->names);
	*list = (struct symbol_list){0};
}

static bool store_name(struct symbol_list *list, const char *name, uint32_t *offset)
{
	if (!list->names) {
		list->names = malloc(sizeof(*list->names));
		if (!list->names)
			return false;
		*list->names = (struct name_pool){.users = 1};
	}

	struct name_pool *pool = list->names;
	size_t size = strlen(name) + 1, total = pool->bytes.count + size;

	if (total > UINT32_MAX || !VEC_RESERVE(&pool->bytes, total))
		return false;
	*offset = (uint32_t)pool->bytes.count;
	memcpy(pool->bytes.items + pool->bytes.count, name, size);
	pool->bytes.count = total;
	return true;
}

bool symbol_list_add(struct symbol_list *list, uint64_t address, enum symbol_role role,
		     const char *name)
{
	uint32_t name_offset = 0;

	if (role == SYMBOL_IGNORED)
		return true;
	if (symbol_names_code(role) && !store_name(list, name, &name_offset))
		return false;
	if (list->symbols.count && address < list->symbols.items[list->symbols.count - 1].address)
		list->unsorted = true;
	return VEC_PUSH(&list->symbols, (struct symbol){address, name_offset, role});
}

DEFINE_ORDER(by_address, struct symbol, address)

static bool is_better(const struct symbol_list *list, const struct symbol *a,
		      const struct symbol *b)
{
	if (a->role != b->role)
		return a->role < b->role;
	return symbol_names_code(a->role) &&
	       symbol_compare_aliases(symbol_name(list, a), symbol_name(list, b)) < 0;
}

void symbol_list_settle(struct symbol_list *list)
{
	struct symbol *kept = list->symbols.items;

	if (!list->symbols.count)
		return;
	if (list->unsorted)
		VEC_SORT(&list->symbols, by_address);
	VEC_FOR_EACH(symbol, &list->symbols) {
		if (symbol->address != kept->address)
			*++kept = *symbol;
		else if (symbol != kept && is_better(list, symbol, kept))
			*kept = *symbol;
	}
	list->symbols.count = (size_t)(kept - list->symbols.items) + 1;
	list->unsorted = false;
}

size_t symbol_list_search(const struct symbol_list *list, uint64_t address)
{
	return VEC_COUNT_BEFORE(symbol, &list->symbols, symbol->address < address);
}

/* A function or a gap, which ends where the next entry starts. */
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

static inline const struct entry *entry_at(const struct symbol_table *table, uint64_t offset)
{
	const uint32_t *bucket = &table->buckets[offset >> table->bucket_shift];
	const struct entry *entry = &table->entries[bucket[0]];

	for (uint32_t left = bucket[1] - bucket[0] + 1; left > 1; left -= left / 2)
		entry += entry[left / 2].offset <= offset ? left / 2 : 0;
	return entry;
}

static const char *name_of(const struct symbol_table *table, const struct entry *entry)
{
	return entry->name == NO_NAME ? NULL : table->names->bytes.items + entry->name;
}

const char *symbol_table_find(const struct symbol_table *table, uint64_t address, uint64_t *start)
{
	if (address - table->start >= table->span)
		return NULL;

	const struct entry *entry = entry_at(table, address - table->start);

	*start = table->start + entry->offset;
	return name_of(table, entry);
}

uint64_t symbol_table_end_of(const struct symbol_table *table, uint64_t address)
{
	const struct entry *next = entry_at(table, address - table->start) + 1;

	return table->start +
	       (next < table->entries + table->entry_count ? next->offset : table->span);
}

bool symbol_table_visit(const struct symbol_table *table, symbol_visitor *visit, void *context)
{
	for (const struct entry *entry = table->entries;
	     entry < table->entries + table->entry_count; entry++)
		if (!visit(context, name_of(table, entry), table->start + entry->offset))
			return false;
	return true;
}

uint64_t symbol_table_address_of(const struct symbol_table *table, const char *name)
{
	for (const struct entry *entry = table->entries;
	     entry < table->entries + table->entry_count; entry++)
		if (entry->name != NO_NAME && equals(table->names->bytes.items + entry->name, name))
			return table->start + entry->offset;
	return 0;
}
