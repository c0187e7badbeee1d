/* Holds the segment map against a model that looks at every claim, at every instant. */
#include "unit.h"

#include "resolve/segment_map.h"
#include "util/basics.h"

#define ROUNDS 300
#define STEPS 60
#define ADDRESSES 48
#define INSTANTS 24
#define PRIORITIES 3

struct model {
	struct claim claims[STEPS]; /* each is its own payload */
	size_t count;
	uint64_t base; /* the lowest address in play */
	uint64_t forgotten;
};

static bool is_alive(const struct claim *claim, uint64_t time)
{
	return claim->born <= time && time < claim->died;
}

static const struct claim *owner_at(const struct model *model, uint64_t address, uint64_t time)
{
	const struct claim *best = NULL;

	for (const struct claim *claim = model->claims; claim < model->claims + model->count;
	     claim++) {
		if (!is_alive(claim, time) || address < claim->start || address >= claim->end)
			continue;
		if (!best || claim->priority > best->priority ||
		    (claim->priority == best->priority &&
		     claim->end - claim->start <= best->end - best->start))
			best = claim;
	}
	return best;
}

static void add_claim(struct segment_map *map, struct model *model, uint64_t *seed)
{
	struct claim *claim = &model->claims[model->count++];
	uint64_t offset = random_below(seed, ADDRESSES);

	claim->start = model->base + offset;
	claim->end = claim->start + random_below(seed, ADDRESSES - offset + 1);
	claim->born = random_below(seed, INSTANTS);
	claim->died = random_below(seed, 3) ? claim->born + random_below(seed, INSTANTS)
					    : SEGMENT_FOREVER;
	claim->priority = random_below(seed, PRIORITIES);
	claim->payload = claim;
	assert_true(segment_map_add(map, claim));
}

static bool has_priority(const struct claim *claim, const void *priority)
{
	return claim->priority == *(const uint64_t *)priority;
}

static void end_claims(struct segment_map *map, struct model *model, uint64_t *seed)
{
	uint64_t start = model->base + random_below(seed, ADDRESSES);
	uint64_t end = model->base + random_below(seed, ADDRESSES);
	uint64_t time = random_below(seed, INSTANTS);

	segment_map_end(map, start, end, time, NULL, NULL);
	for (struct claim *claim = model->claims; claim < model->claims + model->count; claim++)
		if (is_alive(claim, time) && MAX(start, claim->start) < MIN(end, claim->end))
			claim->died = time;
}

static void cut_claims(struct segment_map *map, struct model *model, uint64_t *seed)
{
	uint64_t time = random_below(seed, INSTANTS), priority = random_below(seed, PRIORITIES);

	segment_map_cut(map, time, has_priority, &priority);
	for (struct claim *claim = model->claims; claim < model->claims + model->count; claim++)
		if (claim->priority == priority)
			claim->died = MIN(claim->died, time);
}

static void check_span(const struct segment_map *map, const struct model *model, uint64_t address,
		       uint64_t first, uint64_t last)
{
	const struct claim *expected = owner_at(model, address, first);
	struct claim_match match = segment_map_find(map, address, first, last);
	bool changed = false;

	for (uint64_t time = first; time <= last; time++)
		changed |= owner_at(model, address, time) != expected;
	assert_int_equal(match.ambiguous, changed);
	assert_ptr_equal(match.claim ? match.claim->payload : NULL, changed ? NULL : expected);
}

static void check_flattened(const struct segment_map *map, const struct model *model, uint64_t time)
{
	const void *owners[ADDRESSES] = {0};
	segment_list segments = {0};

	assert_true(segment_map_flatten(map, time, &segments));
	VEC_FOR_EACH(segment, &segments) {
		assert_true(segment->start < segment->end);
		assert_true(segment == segments.items || segment[-1].end <= segment->start);
		for (uint64_t address = segment->start; address < segment->end; address++)
			owners[address - model->base] = segment->claim->payload;
	}
	for (uint64_t offset = 0; offset < ADDRESSES; offset++)
		assert_ptr_equal(owners[offset], owner_at(model, model->base + offset, time));
	VEC_FREE(&segments);
}

static void take_step(struct segment_map *map, struct model *model, uint64_t *seed)
{
	switch (random_below(seed, 16)) {
	case 0:
		cut_claims(map, model, seed);
		break;
	case 1:
		segment_map_forget(map, ++model->forgotten, NULL);
		break;
	case 2:
	case 3:
		end_claims(map, model, seed);
		break;
	default:
		add_claim(map, model, seed);
	}
}

TEST(agrees_with_a_brute_force_model)
{
	for (uint64_t round = 0; round < ROUNDS; round++) {
		struct model model = {.base = round % 2 ? UINT64_MAX - ADDRESSES : 0};
		struct segment_map map = {0};
		uint64_t seed = round;

		for (int step = 0; step < STEPS; step++) {
			take_step(&map, &model, &seed);

			uint64_t first = model.forgotten + random_below(&seed, INSTANTS);
			uint64_t last = first + random_below(&seed, 6);

			check_span(&map, &model, model.base + random_below(&seed, ADDRESSES), first,
				   last);
			check_flattened(&map, &model, first);
		}
		segment_map_clear(&map, NULL);
		assert_int_equal(map.count, 0);
	}
}

TEST(a_reused_address_keeps_each_owner_until_it_is_forgotten)
{
	const uint64_t owners = 50000;
	struct segment_map map = {0};

	for (uint64_t time = 0; time < owners; time++) {
		segment_map_end(&map, 0, 1, time, NULL, NULL);
		assert_true(segment_map_add(
			&map, &(struct claim){0, 1, time, SEGMENT_FOREVER, .payload = malloc(1)}));
	}
	for (uint64_t time = 0; time < owners; time++)
		assert_int_equal(segment_map_find(&map, 0, time, time).claim->born, time);
	segment_map_forget(&map, owners, free);
	assert_int_equal(map.count, 1);
	segment_map_clear(&map, free);
}

RUN_TESTS(cmocka_unit_test(agrees_with_a_brute_force_model),
	  cmocka_unit_test(a_reused_address_keeps_each_owner_until_it_is_forgotten))
