#include "unit.h"

#include "track/user/address_space.h"
#include "util/basics.h"

#define PAGES 12
#define STEPS 60
#define SOURCES 3

/* What a page holds: a backing, and where that backing's offset 0 would be. */
struct content {
	const struct backing *backing;
	uint64_t base;
};

static bool same(struct content a, struct content b)
{
	return a.backing == b.backing && a.base == b.base;
}

static void change_at_random(struct address_space *space, struct backing *backings,
			     struct content *pages, uint64_t time, uint64_t *seed)
{
	uint64_t start = random_below(seed, PAGES);
	uint64_t end = start + 1 + random_below(seed, PAGES - start);
	struct user_mapping mapping = {start, end, random_below(seed, 2) ? start : 0,
				       &backings[random_below(seed, SOURCES)]};

	if (!random_below(seed, 10)) {
		assert_true(address_space_exec(space, time));
		memset(pages, 0, PAGES * sizeof(*pages));
		return;
	}
	assert_true(address_space_map(space, &mapping, time));
	for (uint64_t page = start; page < end; page++)
		pages[page] = (struct content){mapping.backing, start - mapping.file_offset};
}

static void check_span(const struct address_space *space, struct content history[][PAGES],
		       uint64_t page, struct time_span span)
{
	bool ambiguous;
	const struct user_mapping *found = address_space_find(space, page, span, &ambiguous);
	struct content answer = {0};

	if (found)
		answer = (struct content){found->backing, found->start - found->file_offset};
	assert_false(ambiguous && span.first_ns == span.last_ns);
	for (uint64_t time = span.first_ns; !ambiguous && time <= span.last_ns; time++)
		assert_true(same(answer, history[time][page]));
}

TEST(an_answer_holds_for_its_whole_span)
{
	for (uint64_t round = 0; round < 200; round++) {
		struct backing backings[SOURCES] = {0};
		struct content history[STEPS][PAGES] = {0};
		struct address_space space = {0};
		uint64_t seed = round, forgotten = random_below(&seed, STEPS / 2);

		for (uint64_t time = 1; time < STEPS; time++) {
			memcpy(history[time], history[time - 1], sizeof(history[time]));
			change_at_random(&space, backings, history[time], time, &seed);
		}
		address_space_forget_before(&space, forgotten);
		for (uint64_t first = forgotten; first < STEPS; first++)
			for (uint64_t last = first; last < MIN(first + 4, STEPS); last++)
				for (uint64_t page = 0; page < PAGES; page++)
					check_span(&space, history, page,
						   (struct time_span){first, last});
		address_space_clear(&space);
		for (size_t i = 0; i < SOURCES; i++)
			assert_int_equal(backings[i].references, 0);
	}
}

TEST(mapping_the_same_code_again_changes_nothing)
{
	struct backing library = {0};
	struct address_space space = {0};
	bool ambiguous;

	for (uint64_t time = 1; time < 1000; time++)
		assert_true(address_space_map(&space, &(struct user_mapping){10, 20, 0, &library},
					      time));
	assert_int_equal(space.map.count, 1);
	assert_non_null(address_space_find(&space, 15, (struct time_span){1, 999}, &ambiguous));
	address_space_clear(&space);
}

TEST(generated_code_is_one_however_it_is_reported)
{
	struct backing jit = {.is_generated = true};
	struct address_space space = {0};
	bool ambiguous;

	assert_true(address_space_map(&space, &(struct user_mapping){10, 20, 0, &jit}, 1));
	assert_true(address_space_map(&space, &(struct user_mapping){5, 30, 0, &jit}, 5));
	assert_non_null(address_space_find(&space, 15, (struct time_span){2, 9}, &ambiguous));
	address_space_clear(&space);
}

RUN_TESTS(cmocka_unit_test(an_answer_holds_for_its_whole_span),
	  cmocka_unit_test(mapping_the_same_code_again_changes_nothing),
	  cmocka_unit_test(generated_code_is_one_however_it_is_reported))
