#include "profile/cells.h"

#include "util/basics.h"
#include "util/scope.h"
#include "util/varint.h"
#include "util/vec.h"

/* Which numbers follow a run's first. */
enum run_form {
	FORM_ONE_HIT,
	FORM_HITS,
	FORM_WEIGHT_AND_HITS,
	FORM_COUNT_WEIGHT_AND_HITS,
	FORMS,
};

#define SMALLEST_TO_TIDY 64

struct cell_reader cells_read(const struct cells *cells)
{
	if (!cells || !cells->size)
		return (struct cell_reader){0};
	return (struct cell_reader){cells->bytes, cells->bytes + cells->size, {cells->shift}};
}

bool cells_next(struct cell_reader *reader)
{
	const uint8_t *at = reader->at, *end = reader->end;
	uint64_t head, count = 1, weight = 1, hits;

	if (!read_varint(&at, end, &head))
		return false;

	uint64_t form = head % FORMS, zigzag = head / FORMS;
	uint64_t first = (uint64_t)reader->run.first + reader->run.count +
			 (zigzag % 2 ? ~(zigzag / 2) : zigzag / 2);

	if ((form == FORM_COUNT_WEIGHT_AND_HITS && !read_varint(&at, end, &count)) ||
	    (form != FORM_ONE_HIT && !read_varint(&at, end, &weight)))
		return false;
	hits = weight;
	if ((form >= FORM_WEIGHT_AND_HITS && !read_varint(&at, end, &hits)) || !count ||
	    first > UINT32_MAX || count > UINT32_MAX - first)
		return false;
	reader->at = at;
	reader->run = (struct cell_run){(uint32_t)first, (uint32_t)count, weight, hits};
	return true;
}

static uint64_t times(uint64_t each, uint32_t count)
{
	uint64_t product;

	return __builtin_mul_overflow(each, count, &product) ? UINT64_MAX : product;
}

struct cell_totals cells_total(const struct cells *cells)
{
	struct cell_totals total = {0};

	FOR_EACH_RUN(run, cells) {
		total.weight = add_saturating(total.weight, times(run->weight, run->count));
		total.hits = add_saturating(total.hits, times(run->hits, run->count));
	}
	return total;
}

bool cells_borrow(struct cells *cells, uint8_t *bytes, size_t size, uint32_t cell_count)
{
	*cells = (struct cells){.size = (uint32_t)size};
	cells->bytes = bytes;

	struct cell_reader reader = cells_read(cells);

	while (cells_next(&reader)) {
		cells->is_untidy |= reader.run.first < cells->end;
		cells->end = reader.run.first + reader.run.count;
		if (cells->end > cell_count)
			return false;
	}
	return reader.at == reader.end && size == cells->size;
}

void cells_clear(struct cells *cells)
{
	free(cells->bytes);
	*cells = (struct cells){0};
}

void cells_empty(struct cells *cells)
{
	*cells = (struct cells){cells->bytes, 0, cells->capacity};
}

static size_t pack(struct cell_run run, uint32_t after, uint8_t *bytes)
{
	uint64_t zigzag = run.first >= after ? 2 * (uint64_t)(run.first - after)
					     : 2 * (uint64_t)(after - run.first) - 1;
	enum run_form form = run.hits == 1 ? FORM_ONE_HIT : FORM_HITS;

	if (run.weight != run.hits)
		form = FORM_WEIGHT_AND_HITS;
	if (run.count > 1)
		form = FORM_COUNT_WEIGHT_AND_HITS;

	uint8_t *at = write_varint(bytes, zigzag * FORMS + form);

	if (form == FORM_COUNT_WEIGHT_AND_HITS)
		at = write_varint(at, run.count);
	if (form != FORM_ONE_HIT)
		at = write_varint(at, run.weight);
	if (form >= FORM_WEIGHT_AND_HITS)
		at = write_varint(at, run.hits);
	return (size_t)(at - bytes);
}

static bool resize(struct cells *cells, size_t capacity)
{
	uint8_t *bytes = capacity <= UINT32_MAX ? realloc(cells->bytes, capacity) : NULL;

	if (!bytes)
		return false;
	cells->bytes = bytes;
	cells->capacity = (uint32_t)capacity;
	return true;
}

/* Leaves half as much again to spare, so that growing and tidying are rare. */
static bool make_room(struct cells *cells, size_t more)
{
	return resize(cells, (size_t)cells->size + cells->size / 2 + more);
}

static bool push(struct cells *cells, struct cell_run run)
{
	uint8_t packed[CELLS_LONGEST_RUN];

	if (!run.count || (!run.weight && !run.hits))
		return true;

	size_t size = pack(run, cells->end, packed);

	if ((!cells->bytes || size > cells->capacity - cells->size) && !make_room(cells, size))
		return false;
	memcpy(cells->bytes + cells->size, packed, size);
	cells->size += size;
	cells->is_untidy |= run.first < cells->end;
	cells->end = run.first + run.count;
	return true;
}

bool cells_add(struct cells *cells, struct cell_run run)
{
	if (cells->is_untidy && cells->size >= SMALLEST_TO_TIDY &&
	    cells->capacity - cells->size < CELLS_LONGEST_RUN &&
	    !(cells_tidy(cells) && make_room(cells, (size_t)2 * CELLS_LONGEST_RUN)))
		return false;
	return push(cells, run);
}

bool cells_add_spread(struct cells *cells, struct cell_run totals)
{
	uint32_t first = totals.first, count = totals.count;

	if (count == 1)
		return cells_add(cells, totals);

	/* What does not divide goes to the cells in the middle, one each. */
	uint32_t heavier = (uint32_t)(totals.weight % count),
		 busier = (uint32_t)(totals.hits % count);

	return cells_add(cells, (struct cell_run){first, count, totals.weight / count,
						  totals.hits / count}) &&
	       cells_add(cells, (struct cell_run){first + (count - heavier) / 2, heavier, 1, 0}) &&
	       cells_add(cells, (struct cell_run){first + (count - busier) / 2, busier, 0, 1});
}

bool cells_append(struct cells *cells, const struct cells *more)
{
	if (!cells->size && more->size && !more->shift) {
		if (!resize(cells, more->size))
			return false;
		memcpy(cells->bytes, more->bytes, more->size);
		cells->size = more->size;
		cells->end = more->end;
		cells->is_untidy = more->is_untidy;
		return true;
	}
	FOR_EACH_RUN(run, more)
		if (!cells_add(cells, *run))
			return false;
	return true;
}

/* Takes `made` either way. */
static bool replace_if(bool is_whole, struct cells *cells, struct cells *made)
{
	cells_clear(is_whole ? cells : made);
	if (is_whole)
		*cells = *made;
	return is_whole;
}

/* From this cell on, each has so much more. The amounts wrap around to take away. */
struct step {
	uint32_t cell;
	uint64_t weight, hits;
};

DEFINE_ORDER(order_steps, struct step, cell)

bool cells_tidy(struct cells *cells)
{
	AUTO_VEC VEC(struct step) steps = {0};
	struct cells tidy = {0};
	struct cell_run level = {0}, pending = {0};
	bool added = true;

	if (!cells->is_untidy)
		return true;
	FOR_EACH_RUN(run, cells)
		if (!VEC_PUSH(&steps, (struct step){run->first, run->weight, run->hits}) ||
		    !VEC_PUSH(&steps,
			      (struct step){run->first + run->count, -run->weight, -run->hits}))
			return false;
	VEC_SORT(&steps, order_steps);
	for (size_t i = 0; added && i < steps.count; i++) {
		level.first = steps.items[i].cell;
		level.weight += steps.items[i].weight;
		level.hits += steps.items[i].hits;
		if ((i + 1 < steps.count && steps.items[i + 1].cell == level.first) ||
		    (level.weight == pending.weight && level.hits == pending.hits))
			continue;
		pending.count = level.first - pending.first;
		added = push(&tidy, pending);
		pending = level;
	}
	return replace_if(added, cells, &tidy);
}

bool cells_scale(struct cells *cells, uint64_t weight)
{
	uint64_t whole = cells_total(cells).weight, passed = 0, given = 0;
	struct cells scaled = {0};
	bool added = true;

	if (!whole)
		return true;
	/* Rounding the running sum, not each run, keeps the total exact. */
	FOR_EACH_RUN(run, cells) {
		passed = add_saturating(passed, times(run->weight, run->count));

		uint64_t due = (uint64_t)((unsigned __int128)passed * weight / whole);

		added = added &&
			cells_add_spread(&scaled,
					 (struct cell_run){run->first, run->count, due - given,
							   times(run->hits, run->count)});
		given = due;
	}
	return replace_if(added, cells, &scaled);
}

static bool move_run(struct cells *moved, const struct cell_run *run, const struct cell_move *move)
{
	uint32_t at = MAX(run->first, move->from) - move->from;
	uint32_t end = MIN(run->first + run->count, move->until) - move->from;

	/* A part of a new cell, then whole ones, then a part again. */
	while (at < end) {
		uint32_t each = MIN(move->joined - at % move->joined, end - at);
		uint32_t count = each == move->joined ? (end - at) / each : 1;

		if (!cells_add(moved,
			       (struct cell_run){move->to + at / move->joined, count,
						 times(run->weight, each), times(run->hits, each)}))
			return false;
		at += each * count;
	}
	return true;
}

bool cells_move(struct cells *moved, const struct cells *cells, const struct cell_move *moves,
		size_t count)
{
	const struct {
		const struct cell_move *items;
		size_t count;
	} list = {moves, count};

	FOR_EACH_RUN(run, cells)
		for (size_t i = VEC_COUNT_BEFORE(move, &list, move->until <= run->first);
		     i < count && moves[i].from < run->first + run->count; i++)
			if (!move_run(moved, run, &moves[i]))
				return false;
	return cells_tidy(moved);
}
