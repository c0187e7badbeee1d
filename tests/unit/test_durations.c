#include "unit.h"

#include "profile/durations.h"
#include "util/basics.h"

#include <stdlib.h>

#define HITS 1000

static void add_hit(struct durations *sum, uint64_t ns)
{
	assert_true(durations_add(
		sum, &(struct durations){ns, ns, ns, &(uint64_t){1}, duration_bucket(ns), 1}));
}

TEST(the_buckets_have_no_gaps_and_keep_their_stored_numbers)
{
	for (uint32_t bucket = 1; bucket < DURATION_BUCKETS; bucket++) {
		assert_int_equal(duration_bucket(duration_bucket_start(bucket)), bucket);
		assert_int_equal(duration_bucket(duration_bucket_start(bucket) - 1), bucket - 1);
	}
	assert_int_equal(duration_bucket_start(4), 256);
	assert_int_equal(duration_bucket_start(53), (1 << 20) + (1 << 18));
	assert_int_equal(duration_bucket(0), 0);
	assert_int_equal(duration_bucket(UINT64_MAX), DURATION_BUCKETS - 1);
}

static int ascending(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

TEST(percentiles_are_within_a_quarter_and_the_rest_is_exact)
{
	for (uint64_t round = 0, seed = 1; round < 200; round++) {
		uint64_t lengths[HITS], total = 0, count = 1 + random_below(&seed, HITS);
		struct durations halves[2] = {0};

		for (size_t i = 0; i < count; i++) {
			lengths[i] =
				256 +
				random_below(&seed, 2ULL << random_below(&seed, 1 + round % 37));
			total += lengths[i];
			add_hit(&halves[random_below(&seed, 2)], lengths[i]);
		}
		assert_true(durations_add(&halves[0], &halves[1]));
		qsort(lengths, count, sizeof(*lengths), ascending);

		struct duration_summary summary = durations_summarise(&halves[0]);
		uint64_t p50 = lengths[howmany(count, 2) - 1],
			 p99 = lengths[howmany(count * 99, 100) - 1];

		assert_int_equal(summary.hits, count);
		assert_int_equal(summary.ns[FIGURE_MEAN], total / count);
		assert_int_equal(summary.ns[FIGURE_MAX], lengths[count - 1]);
		assert_in_range(summary.ns[FIGURE_P50], p50 * 4 / 5, p50 * 5 / 4);
		assert_in_range(summary.ns[FIGURE_P99], p99 * 4 / 5,
				MIN(p99 * 5 / 4, lengths[count - 1]));
		durations_clear(&halves[0]);
		durations_clear(&halves[1]);
	}
}

TEST(a_scaled_duration_has_three_digits)
{
	assert_string_equal(duration_scaled(7).text, "7 ns");
	assert_string_equal(duration_scaled(12345).text, "12.3 us");
	assert_string_equal(duration_scaled(999600).text, "1.00 ms");
	assert_string_equal(duration_scaled(UINT64_MAX).text, "18446744074 s");
}

RUN_TESTS(cmocka_unit_test(the_buckets_have_no_gaps_and_keep_their_stored_numbers),
	  cmocka_unit_test(percentiles_are_within_a_quarter_and_the_rest_is_exact),
	  cmocka_unit_test(a_scaled_duration_has_three_digits))
