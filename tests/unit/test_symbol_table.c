#include "unit.h"

#include "resolve/kernel/symbol_table.h"

#include <stdio.h>

#define ROUNDS 200
#define MOST_SYMBOLS 80
#define BASE UINT64_C(0xffffffff81000000)

static const struct symbol *last_at_or_below(const struct symbol_list *list, uint64_t start,
					     uint64_t address)
{
	const struct symbol *found = NULL;

	VEC_FOR_EACH(symbol, &list->symbols)
		if (start <= symbol->address && symbol->address <= address)
			found = symbol;
	return found;
}

static void add_symbols(struct symbol_list *list, uint64_t span, uint64_t *seed)
{
	for (uint64_t left = random_below(seed, MOST_SYMBOLS); left; left--) {
		/* Crowded at the low end, so that buckets hold anything from none to many. */
		uint64_t address = BASE + random_below(seed, random_below(seed, span) + 1);
		char name[32];

		snprintf(name, sizeof(name), "f%ju", (uintmax_t)left);
		assert_true(symbol_list_add(list, address, random_below(seed, SYMBOL_IGNORED + 1),
					    name));
	}
	symbol_list_settle(list);
}

TEST(agrees_with_a_linear_search)
{
	for (uint64_t round = 0; round < ROUNDS; round++) {
		uint64_t seed = round, span = 1 + random_below(&seed, 2000);
		uint64_t start = BASE + random_below(&seed, span / 8 + 1), end = BASE + span;
		struct symbol_list list = {0};

		add_symbols(&list, span, &seed);

		struct symbol_table *table = symbol_table_new(&list, start, end);

		for (uint64_t address = BASE - 1, found_start; address <= end; address++) {
			const struct symbol *expected = last_at_or_below(&list, start, address);
			const char *name = symbol_table_find(table, address, &found_start);

			if (!expected || address == end || !symbol_names_code(expected->role)) {
				assert_null(name);
				continue;
			}
			assert_string_equal(name, symbol_name(&list, expected));
			assert_int_equal(found_start, expected->address);
			assert_int_equal(symbol_table_address_of(table, name), found_start);
		}
		symbol_table_free(table);
		symbol_list_clear(&list);
	}
}

RUN_TESTS(cmocka_unit_test(agrees_with_a_linear_search))
