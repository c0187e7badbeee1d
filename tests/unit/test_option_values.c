#include "unit.h"

#include "cli/options.h"
#include "collect/cpus.h"
#include "util/basics.h"

static uint64_t parsed(option_parser *parse, const char *text)
{
	struct error err;
	uint64_t value = 0;

	if (!parse(&value, text, &err))
		assert_int_equal(err.kind, ERROR_USAGE);
	return value;
}

TEST(durations_take_units)
{
	assert_int_equal(parsed(option_duration, "10"), 10 * NS_PER_SECOND);
	assert_int_equal(parsed(option_duration, "2.5"), 2500 * NS_PER_MS);
	assert_int_equal(parsed(option_duration, "500ms"), 500 * NS_PER_MS);
	assert_int_equal(parsed(option_duration, "7us"), 7000);
	assert_int_equal(parsed(option_duration, "2m"), 120 * NS_PER_SECOND);
	assert_int_equal(parsed(option_size, "64k"), 64 * KIB);
	assert_int_equal(parsed(option_size, "1.5M"), 3 * MIB / 2);
}

TEST(what_is_no_plain_positive_number_is_refused)
{
	static const char *const bad[] = {"",
					  "0",
					  "-1",
					  "+1",
					  "1e3",
					  "0x10",
					  "nan",
					  "inf",
					  "1 s",
					  "1.2.3",
					  "10x",
					  ".",
					  "99999999999999999999"};

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		assert_int_equal(parsed(option_duration, bad[i]), 0);
		assert_int_equal(parsed(option_positive, bad[i]), 0);
	}
	assert_int_equal(parsed(option_positive, "1.5"), 0);
}

TEST(cpu_lists_can_be_sparse)
{
	static const char *const bad[] = {"", "1,", ",1", "2-1", "1-", "-1", "a", "0-99999", "1 2"};
	id_list cpus = {0};
	struct error err;

	assert_true(cpus_parse("0-2,8,1,510-511\n", &cpus, &err));
	assert_int_equal(cpus.count, 6);
	assert_memory_equal(cpus.items, ((int[]){0, 1, 2, 8, 510, 511}), 6 * sizeof(int));
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		assert_false(cpus_parse(bad[i], &cpus, &err));
	assert_true(cpus_parse("0-16383,0-16383", &cpus, &err));
	assert_int_equal(cpus.count, 16384);
	VEC_FREE(&cpus);
}

RUN_TESTS(cmocka_unit_test(durations_take_units),
	  cmocka_unit_test(what_is_no_plain_positive_number_is_refused),
	  cmocka_unit_test(cpu_lists_can_be_sparse))
