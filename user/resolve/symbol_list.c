#include "resolve/symbol_list.h"

#include "util/basics.h"

void symbol_list_clear(struct symbol_list *list)
{
	VEC_FREE(&list->symbols);
	VEC_FREE(&list->names);
	list->unsorted = false;
}

bool symbol_list_add(struct symbol_list *list, uint64_t address, enum symbol_role role,
		     const char *name)
{
	struct symbol symbol = {address, (uint32_t)list->names.count, role};

	if (role == SYMBOL_IGNORED)
		return true;
	if (symbol_names_code(role)) {
		size_t size = strlen(name) + 1, total = list->names.count + size;

		if (total > UINT32_MAX || !VEC_RESERVE(&list->names, total))
			return false;
		memcpy(list->names.items + symbol.name, name, size);
		list->names.count = total;
	}
	if (list->symbols.count && address < list->symbols.items[list->symbols.count - 1].address)
		list->unsorted = true;
	return VEC_PUSH(&list->symbols, symbol);
}

static int by_address(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;

	return COMPARE(a->address, b->address);
}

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
	size_t low = 0, high = list->symbols.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (list->symbols.items[middle].address < address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}
