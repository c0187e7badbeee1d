#include "unit.h"

#include "util/intern.h"

TEST(numbers_count_up_and_repeat)
{
	struct intern table = {0};

	assert_int_equal(intern_find(&table, "a", 1), INTERN_NONE);
	assert_int_equal(intern_add(&table, "a", 1), 0);
	assert_int_equal(intern_add(&table, "", 0), 1);
	assert_int_equal(intern_add(&table, "a\0b", 3), 2);
	assert_int_equal(intern_add(&table, "a", 1), 0);
	assert_string_equal(intern_key(&table, 0), "a");
	assert_int_equal(intern_size(&table, 2), 3);
	intern_clear(&table);
}

TEST(keys_stay_in_place_as_the_table_grows)
{
	static char large[1 << 20];
	struct intern table = {0};
	const void *first = intern_key(&table, intern_add(&table, large, sizeof(large)));

	for (uint64_t key = 1; key < 50000; key++)
		assert_int_equal(intern_add(&table, &key, sizeof(key)), key);
	for (uint64_t key = 1; key < 50000; key++) {
		assert_int_equal(intern_find(&table, &key, sizeof(key)), key);
		assert_int_equal(*(const uint64_t *)intern_key(&table, (uint32_t)key), key);
	}
	assert_ptr_equal(intern_key(&table, 0), first);
	intern_clear(&table);
}

RUN_TESTS(cmocka_unit_test(numbers_count_up_and_repeat),
	  cmocka_unit_test(keys_stay_in_place_as_the_table_grows))
