#include "unit.h"

#include "track/user/address_space.h"
#include "util/basics.h"

#define PAGES 12
#define STEPS 60
#define BACKINGS 3
#define SPACES 3

/* What a page holds: a backing, and where that backing's offset 0 would be. */
struct content {
	const struct backing *backing;
	uint64_t base;
};

static bool same(struct content a, struct content b)
{
	return a.backing == b.backing && a.base == b.base;
}

/* A few PIDs, and what each of their pages really held at each time. */
struct world {
	struct backing backings[BACKINGS];
	struct address_space spaces[SPACES];
	struct content history[STEPS][SPACES][PAGES];
};

static void change_at_random(struct world *world, uint64_t time, uint64_t *seed)
{
	uint64_t pid = random_below(seed, SPACES), start = random_below(seed, PAGES);
	uint64_t parent = (pid + 1 + random_below(seed, SPACES - 1)) % SPACES;
	uint64_t end = start + 1 + random_below(seed, PAGES - start), kind = random_below(seed, 12);
	struct address_space *space = &world->spaces[pid];
	struct content *pages = world->history[time][pid];
	struct user_mapping mapping = {start, end, random_below(seed, 2) ? start : 0,
				       &world->backings[random_below(seed, BACKINGS)]};

	if (kind < 2) {
		assert_true((kind ? address_space_exec : address_space_lose_track)(space, time));
		memset(pages, 0, PAGES * sizeof(*pages));
	} else if (kind < 6) {
		assert_true(address_space_inherit(space, &world->spaces[parent], NULL, time));
		memcpy(pages, world->history[time][parent], PAGES * sizeof(*pages));
	} else {
		assert_true(address_space_map(space, &mapping, time));
		for (uint64_t page = start; page < end; page++)
			pages[page] =
				(struct content){mapping.backing, start - mapping.file_offset};
	}
}

static struct content content_of(const struct user_mapping *mapping)
{
	return mapping->backing
		       ? (struct content){mapping->backing, mapping->start - mapping->file_offset}
		       : (struct content){0};
}

static void check_span(const struct world *world, size_t pid, uint64_t page, struct time_span span)
{
	struct user_mapping found;
	enum mapping_state state = address_space_find(&world->spaces[pid], page, span, &found);
	struct content answer = state == MAPPING_FOUND ? content_of(&found) : (struct content){0};

	assert_false(state == MAPPING_REPLACED && span.first_ns == span.last_ns);
	for (uint64_t time = span.first_ns; state != MAPPING_REPLACED && time <= span.last_ns;
	     time++)
		assert_true(same(answer, world->history[time][pid][page]));
}

static void check_moment(const struct world *world, size_t pid, uint64_t time)
{
	struct content listed[PAGES] = {0};
	mapping_list list = {0};

	assert_true(address_space_list(&world->spaces[pid], time, &list));
	VEC_FOR_EACH(mapping, &list)
		for (uint64_t page = mapping->start; page < MIN(mapping->end, PAGES); page++)
			listed[page] = content_of(mapping);
	VEC_FREE(&list);
	for (uint64_t page = 0; page < PAGES; page++) {
		assert_true(same(listed[page], world->history[time][pid][page]));
		for (uint64_t last = time; last < MIN(time + 4, STEPS); last++)
			check_span(world, pid, page, (struct time_span){time, last});
	}
}

TEST(an_answer_holds_for_its_whole_span)
{
	static struct world world;

	for (uint64_t round = 0; round < 100; round++) {
		uint64_t seed = round, forgotten = random_below(&seed, STEPS);

		memset(&world, 0, sizeof(world));
		for (uint64_t time = 1; time < STEPS; time++) {
			memcpy(world.history[time], world.history[time - 1],
			       sizeof(world.history[0]));
			change_at_random(&world, time, &seed);
		}
		for (size_t turn = 0; turn < 2 * (size_t)SPACES; turn++)
			address_space_forget_before(&world.spaces[turn % SPACES], forgotten);
		for (size_t pid = 0; pid < SPACES; pid++)
			for (uint64_t time = forgotten; time < STEPS; time++)
				check_moment(&world, pid, time);
		for (size_t pid = 0; pid < SPACES; pid++)
			address_space_clear(&world.spaces[pid]);
		for (size_t i = 0; i < BACKINGS; i++)
			assert_int_equal(world.backings[i].references, 0);
	}
}

static const struct backing *backing_at(const struct address_space *space, uint64_t address,
					uint64_t first_ns, uint64_t last_ns)
{
	struct user_mapping found;

	return address_space_find(space, address, (struct time_span){first_ns, last_ns}, &found) ==
			       MAPPING_FOUND
		       ? found.backing
		       : NULL;
}

static void map(struct address_space *space, uint64_t start, uint64_t end, struct backing *backing,
		uint64_t time_ns)
{
	assert_true(
		address_space_map(space, &(struct user_mapping){start, end, 0, backing}, time_ns));
}

TEST(mapping_the_same_code_again_changes_nothing)
{
	struct backing library = {0};
	struct address_space space = {0};

	for (uint64_t time = 1; time < 1000; time++)
		map(&space, 10, 20, &library, time);
	assert_int_equal(space.map.count, 1);
	assert_ptr_equal(backing_at(&space, 15, 1, 999), &library);
	address_space_clear(&space);
}

TEST(generated_code_is_one_however_it_is_reported_and_a_child_has_its_own)
{
	struct backing jit = {.is_generated = true}, childs_jit = {.is_generated = true};
	struct address_space space = {0}, child = {0};

	map(&space, 10, 20, &jit, 1);
	map(&space, 5, 30, &jit, 5);
	assert_ptr_equal(backing_at(&space, 15, 2, 9), &jit);
	assert_true(address_space_inherit(&child, &space, &childs_jit, 6));
	assert_ptr_equal(backing_at(&child, 15, 7, 9), &childs_jit);
	address_space_clear(&space);
	address_space_clear(&child);
}

TEST(a_parent_keeps_only_what_its_child_inherited)
{
	struct backing libraries[2] = {0};
	struct address_space parent = {0}, child = {0};

	for (uint64_t time = 1; time < 1000; time++) {
		map(&parent, 10, 20, &libraries[time % 2], time);
		if (time == 500)
			assert_true(address_space_inherit(&child, &parent, NULL, time));
	}
	address_space_forget_before(&parent, 1000);
	assert_int_equal(parent.map.count, 2);
	assert_ptr_equal(backing_at(&child, 15, 1000, 1000), &libraries[0]);
	address_space_clear(&child);
	address_space_forget_before(&parent, 1000);
	assert_int_equal(parent.map.count, 1);
	address_space_clear(&parent);
}

TEST(a_held_stack_keeps_only_the_code_of_its_own_time)
{
	struct backing libraries[3] = {0};
	struct address_space space = {0};

	map(&space, 0, 30, &libraries[2], 0);
	for (uint64_t time = 1; time < 1000; time++) {
		map(&space, 10, 20, &libraries[time % 2], time);
		assert_true(VEC_PUSH(&space.held_times, MIN(time, 500)));
		address_space_forget_before(&space, time);
	}
	assert_int_equal(space.map.count, 3);
	assert_ptr_equal(backing_at(&space, 15, 500, 500), &libraries[0]);
	address_space_forget_before(&space, 1000);
	assert_int_equal(space.map.count, 2);
	address_space_clear(&space);
}

TEST(a_long_line_of_forks_lets_go_of_its_first_ancestors)
{
	struct backing library = {0};
	struct address_space line[STEPS] = {0};

	for (uint64_t i = 0; i < STEPS; i++) {
		assert_true(!i || address_space_inherit(&line[i], &line[i - 1], NULL, 2 * i));
		map(&line[i], i, i + 1, &library, 2 * i + 1);
	}
	for (uint64_t i = 0; i < STEPS / 2; i++)
		address_space_clear(&line[i]);
	for (uint64_t page = 0; page < STEPS; page++)
		assert_ptr_equal(backing_at(&line[STEPS - 1], page, 1000, 1000), &library);
	for (uint64_t i = STEPS / 2; i < STEPS; i++)
		address_space_clear(&line[i]);
}

RUN_TESTS(cmocka_unit_test(an_answer_holds_for_its_whole_span),
	  cmocka_unit_test(mapping_the_same_code_again_changes_nothing),
	  cmocka_unit_test(generated_code_is_one_however_it_is_reported_and_a_child_has_its_own),
	  cmocka_unit_test(a_parent_keeps_only_what_its_child_inherited),
	  cmocka_unit_test(a_held_stack_keeps_only_the_code_of_its_own_time),
	  cmocka_unit_test(a_long_line_of_forks_lets_go_of_its_first_ancestors))
