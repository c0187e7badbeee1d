/* Packed cells against plain arrays, and the limit on their memory. */
#include "unit.h"

#include "profile/profile.h"
#include "track/hit_times.h"
#include "util/basics.h"

#define CELLS 300
#define ROUNDS 200

struct plain_cells {
	uint64_t weight[CELLS], hits[CELLS];
};

static void add_plainly(struct plain_cells *plain, struct cell_run run)
{
	assert_in_range(run.first + run.count, 1, CELLS);
	for (uint32_t cell = run.first; cell < run.first + run.count; cell++) {
		plain->weight[cell] += run.weight;
		plain->hits[cell] += run.hits;
	}
}

static void assert_cells(const struct cells *cells, const struct plain_cells *expected)
{
	struct plain_cells found = {0};

	FOR_EACH_RUN(run, cells)
		add_plainly(&found, *run);
	assert_memory_equal(&found, expected, sizeof(found));
}

static void add_random_runs(uint64_t *seed, struct cells *cells, struct plain_cells *plain)
{
	for (uint64_t left = random_below(seed, 200); left; left--) {
		struct cell_run run = {(uint32_t)random_below(seed, CELLS), 1};

		if (random_below(seed, 2))
			run.count += (uint32_t)random_below(seed, CELLS - run.first);
		run.hits = random_below(seed, 3);
		run.weight = random_below(seed, 2) ? run.hits : random_next(seed) >> 24;
		assert_true(cells_add(cells, run));
		add_plainly(plain, run);
	}
}

TEST(tidying_and_moving_keep_each_cell)
{
	for (uint64_t round = 0, seed = 1; round < ROUNDS; round++) {
		AUTO_CLEAR(cells_clear) struct cells cells = {0};
		AUTO_CLEAR(cells_clear) struct cells moved = {0};
		struct plain_cells plain = {0}, expected = {0};
		uint32_t gap = (uint32_t)random_below(&seed, CELLS - 20);
		const struct cell_move moves[] = {{0, gap, 0, 1 + round % 7},
						  {gap + 20, CELLS, gap, 1 + round % 5}};

		add_random_runs(&seed, &cells, &plain);
		assert_cells(&cells, &plain);
		for (const struct cell_move *move = moves; move < moves + 2; move++)
			for (uint32_t at = move->from; at < move->until; at++)
				add_plainly(&expected,
					    (struct cell_run){move->to + (at - move->from) /
										 move->joined,
							      1, plain.weight[at], plain.hits[at]});
		assert_true(cells_move(&moved, &cells, moves, ARRAY_SIZE(moves)));
		assert_cells(&moved, &expected);
		assert_true(cells_tidy(&cells) && !cells.is_untidy);
		assert_cells(&cells, &plain);
	}
}

TEST(scaling_gives_exactly_the_total)
{
	for (uint64_t round = 0, seed = 2; round < ROUNDS; round++) {
		AUTO_CLEAR(cells_clear) struct cells cells = {0};
		uint64_t wanted = random_next(&seed) >> (1 + round % 63);

		add_random_runs(&seed, &cells, &(struct plain_cells){0});

		struct cell_totals before = cells_total(&cells);

		assert_true(cells_scale(&cells, wanted));
		assert_int_equal(cells_total(&cells).weight, before.weight ? wanted : 0);
		assert_int_equal(cells_total(&cells).hits, before.hits);
	}
}

TEST(hits_in_the_same_cells_take_no_more_room)
{
	AUTO_CLEAR(cells_clear) struct cells cells = {0};
	uint64_t seed = 3;

	for (int i = 0; i < 100000; i++)
		assert_true(cells_add(
			&cells, (struct cell_run){(uint32_t)random_below(&seed, 50), 1, 1, 1}));
	assert_int_equal(cells_total(&cells).hits, 100000);
	assert_in_range(cells.capacity, 1, 1000);
}

static void add_hit(struct hit_times *times, struct profile *profile, int32_t stack, uint64_t at_ns)
{
	struct profile_sample sample = {.labels[LABEL_PID] = label_from_number(stack)};
	struct sample_values values = {1, 1};
	const struct copied_sample copy = {.time_ns = at_ns};

	hit_times_place(times, profile, &(struct raw_sample){.values = {1, 1}, .copy = &copy},
			false, &values);
	profile_add_sample(profile, &sample, values);
}

/* Each stack has a minute of its own, in a window that begins three days into the run. */
TEST(a_long_window_gets_longer_cells_and_keeps_its_times)
{
	const uint64_t minute = 60 * NS_PER_SECOND, start = 1 + minute * 60 * 72;
	const size_t most_bytes = 4000;
	AUTO(profile_free) struct profile *profile = profile_new(IGNORE_ERROR);
	struct hit_times times = {.zero_ns = 1};
	uint64_t seed = 4, hits[10] = {0};

	assert_true(hit_times_begin_window(&times, profile, start));
	for (uint64_t at = 0; at < 10 * minute; at += random_below(&seed, 40 * NS_PER_MS)) {
		add_hit(&times, profile, (int32_t)(at / minute), start + at);
		hits[at / minute]++;
		assert_true(hit_times_limit(&times, profile, start + at, most_bytes));
		assert_in_range(profile->timeline.bytes, 1, most_bytes);
	}
	profile->origin =
		(struct profile_origin){.start_unix_ns = minute, .duration_ns = 10 * minute};
	assert_true(hit_times_end_window(&times, profile));
	assert_int_equal(profile->timeline.windows.items->cell_ns, NS_PER_SECOND);
	for (uint32_t stack = 0; stack < ARRAY_SIZE(hits); stack++) {
		const struct cells *cells = profile_values(profile, stack).cells;

		assert_int_equal(cells_total(cells).hits, hits[stack]);
		FOR_EACH_RUN(run, cells)
			assert_int_equal(
				timeline_cell_time(&profile->timeline, run->first).from_ns / minute,
				1 + stack);
	}
	cells_clear(&times.cells);
}

RUN_TESTS(cmocka_unit_test(tidying_and_moving_keep_each_cell),
	  cmocka_unit_test(scaling_gives_exactly_the_total),
	  cmocka_unit_test(hits_in_the_same_cells_take_no_more_room),
	  cmocka_unit_test(a_long_window_gets_longer_cells_and_keeps_its_times))
