#include "resolve/elf/sizeless.h"

typedef VEC(struct function) function_list;

DEFINE_ORDER(by_start, struct function, start)

static uint64_t next_function(const struct function_table *table, uint64_t address)
{
	size_t at = VEC_COUNT_BEFORE(function, &table->functions, function->start <= address);

	return at < table->functions.count ? table->functions.items[at].start : UINT64_MAX;
}

static uint64_t next_sizeless(const struct function_table *table, uint64_t address)
{
	size_t at = VEC_COUNT_BEFORE(symbol, &table->sizeless, symbol->start <= address);

	return at < table->sizeless.count ? table->sizeless.items[at].start : UINT64_MAX;
}

/* Gives the symbol's start, if that is all that is known. */
static uint64_t end_of(const struct function_table *table, const struct function *symbol,
		       bool is_label, const cfi_index *entries)
{
	uint64_t start = symbol->start,
		 end = MIN(start + symbol->size, next_function(table, start));
	size_t after = VEC_COUNT_BEFORE(entry, entries, entry->function <= start);
	const struct cfi_index_row *entry = after ? &entries->items[after - 1] : NULL;

	if (entry && start - entry->function < entry->length)
		return is_label && entry->function != start
			       ? start
			       : MIN(end, entry->function + entry->length);
	if (!table->has_local_symbols)
		return start;
	if (after < entries->count)
		end = MIN(end, entries->items[after].function);
	return MIN(end, next_sizeless(table, start));
}

/* A function without a size is in the table already, with its first byte. */
static bool is_taken(const struct function_table *table, uint64_t address, bool is_label)
{
	const struct function *function = function_table_find(table, address);

	return function &&
	       (is_label || function->size > 1 || function_table_find(table, address + 1));
}

bool sizeless_extend(struct function_table *table, const cfi_index *unwind_entries)
{
	AUTO_VEC function_list extended = {0};

	VEC_SORT(&table->sizeless, by_start);
	VEC_FOR_EACH(symbol, &table->sizeless) {
		bool is_label = function_name(table, symbol)[-1] & FUNCTION_IS_LABEL;
		uint64_t end = end_of(table, symbol, is_label, unwind_entries);

		if (end > symbol->start && !is_taken(table, symbol->start, is_label) &&
		    !VEC_PUSH(&extended,
			      (struct function){symbol->start, (uint32_t)(end - symbol->start),
						symbol->name}))
			return false;
	}
	VEC_FREE(&table->sizeless);
	VEC_FOR_EACH(function, &extended)
		if (!VEC_PUSH(&table->functions, *function))
			return false;
	if (extended.count)
		function_table_freeze(table);
	return true;
}
