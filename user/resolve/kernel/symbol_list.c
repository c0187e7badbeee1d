#include "resolve/kernel/symbol_list.h"

#include "util/basics.h"

void name_pool_release(struct name_pool *pool)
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
