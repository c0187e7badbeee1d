#include "track/hit_times.h"

#include "util/basics.h"

#define NS_PER_DAY (NS_PER_SECOND * 24 * 60 * 60)

/* Shares a total among the parts of a raw one. Rounding the running sum keeps it exact. */
struct share {
	uint64_t total, raw_total;
	uint64_t given, raw_given;
};

struct placer {
	struct hit_times *times;
	const struct profile *profile;
	const struct time_window *window;
	struct share weight, hits;
	bool is_time, out_of_memory;
};

static uint64_t share_out(struct share *share, uint64_t raw)
{
	uint64_t before = share->given;

	if (!raw)
		return 0;
	share->raw_given += raw;
	share->given = share->total == share->raw_total
			       ? share->raw_given
			       : (uint64_t)((unsigned __int128)share->raw_given * share->total /
					    share->raw_total);
	return share->given - before;
}

bool hit_times_begin_window(struct hit_times *times, struct profile *profile, uint64_t start_ns)
{
	times->zero_ns = times->zero_ns ?: start_ns;
	/* Whole days keep the cells in step with those of BPF, and of the window before. */
	if (start_ns - times->zero_ns >= 2 * NS_PER_DAY)
		times->zero_ns += ((start_ns - times->zero_ns) / NS_PER_DAY - 1) * NS_PER_DAY;
	times->window_start_ns = times->drain_from_ns = start_ns;
	return timeline_add_window(&profile->timeline,
				   (struct time_window){.cell_ns = TIMELINE_CELL_NS});
}

uint32_t hit_times_cell(const struct hit_times *times, const struct profile *profile,
			uint64_t time_ns)
{
	uint64_t since_zero = time_ns - MIN(times->zero_ns, time_ns);

	return (uint32_t)MIN(since_zero / profile->timeline.windows.items->cell_ns,
			     TIMELINE_MOST_CELLS - 1);
}

static uint32_t cell_of(const struct placer *placer, uint64_t time_ns)
{
	return hit_times_cell(placer->times, placer->profile, time_ns);
}

static uint64_t start_of(const struct placer *placer, uint32_t cell)
{
	return placer->times->zero_ns + cell * placer->window->cell_ns;
}

static void put(struct placer *placer, uint32_t first, uint32_t last, struct raw_values raw)
{
	struct cell_run totals = {first, last + 1 - first, share_out(&placer->weight, raw.weight),
				  share_out(&placer->hits, raw.hits)};

	placer->out_of_memory |= !cells_add_spread(&placer->times->cells, totals);
}

/* Gives each cell before that of `end_ns` its part of the time, and returns what is left. */
static uint64_t put_earlier_time(struct placer *placer, uint64_t end_ns, uint64_t length_ns)
{
	uint64_t from_ns = end_ns - MIN(length_ns, end_ns);
	uint32_t first = cell_of(placer, from_ns), last = cell_of(placer, end_ns);

	if (first == last)
		return length_ns;

	uint64_t head = start_of(placer, first + 1) - from_ns;
	uint64_t whole = (last - first - 1) * placer->window->cell_ns;

	put(placer, first, first, (struct raw_values){.weight = head});
	if (whole)
		put(placer, first + 1, last - 1, (struct raw_values){.weight = whole});
	return length_ns - head - whole;
}

static void put_roughly(struct placer *placer, uint64_t from_ns, struct raw_values raw)
{
	uint64_t until_ns = placer->times->drain_until_ns;

	if (placer->is_time && raw.hits)
		from_ns = MIN(from_ns, until_ns - MIN(raw.weight / raw.hits, until_ns));
	put(placer, cell_of(placer, MIN(from_ns, until_ns)), cell_of(placer, until_ns), raw);
}

/* Programs that interrupt each other can leave marks out of order. */
static struct raw_values take_since(struct raw_values *rest, struct raw_values before)
{
	struct raw_values since = {rest->hits - MIN(before.hits, rest->hits),
				   rest->weight - MIN(before.weight, rest->weight)};

	rest->hits -= since.hits;
	rest->weight -= since.weight;
	return since;
}

/* Takes from `rest` what the marks cover. The result is how many of those hits have rough times. */
static uint64_t put_marked(struct placer *placer, const struct raw_sample *raw,
			   struct raw_values *rest)
{
	bool is_rough = raw->marks.one_is_missing;
	uint64_t rough_hits = 0;

	for (const struct time_mark *mark = raw_mark_before(&raw->marks, NULL); mark;
	     mark = raw_mark_before(&raw->marks, mark), is_rough = false) {
		struct raw_values since = take_since(rest, mark->before);
		uint64_t end_ns = mark->cell_start_ns + mark->into_cell_ns;
		uint64_t reach_ns = placer->is_time ? MIN(mark->reach_ns, since.weight) : 0;

		if (reach_ns)
			since.weight -= reach_ns - put_earlier_time(placer, end_ns, reach_ns);
		if (is_rough) {
			put_roughly(placer, end_ns, since);
			rough_hits = since.hits;
		} else {
			put(placer, cell_of(placer, end_ns), cell_of(placer, end_ns), since);
		}
	}
	return rough_hits;
}

uint64_t hit_times_place(struct hit_times *times, struct profile *profile,
			 const struct raw_sample *raw, bool is_time, struct sample_values *values)
{
	struct placer placer = {times,
				profile,
				profile->timeline.windows.items,
				{values->weight, raw->values.weight},
				{values->hits, raw->values.hits},
				is_time};
	struct raw_values rest = raw->values;
	uint64_t rough_hits = 0;

	if (!placer.window)
		return 0;
	cells_empty(&times->cells);
	if (raw->copy) {
		uint32_t cell = cell_of(&placer, raw->copy->time_ns);

		put(&placer, cell, cell, rest);
	} else {
		rough_hits = put_marked(&placer, raw, &rest);
		rough_hits += rest.hits;
		put_roughly(&placer, times->drain_from_ns, rest);
	}
	profile->out_of_memory |= placer.out_of_memory;
	values->cells = &times->cells;
	return rough_hits;
}

static void set_length(struct time_window *window, uint64_t duration_ns)
{
	window->duration_ns = MIN(duration_ns, (TIMELINE_MOST_CELLS - 1) * window->cell_ns);
	window->cell_count = (uint32_t)window_cells_needed(window);
}

bool hit_times_limit(const struct hit_times *times, struct profile *profile, uint64_t now_ns,
		     size_t most_bytes)
{
	struct timeline *timeline = &profile->timeline;

	if (timeline->bytes <= most_bytes)
		return true;
	set_length(timeline->windows.items, now_ns + 1 - times->zero_ns);
	return timeline_limit(timeline, most_bytes);
}

/* What was added to a sample without a time is spread over the window, so that no cut loses it. */
static bool place_the_rest(const struct hit_times *times, struct profile *profile)
{
	struct timeline *timeline = &profile->timeline;
	uint64_t cell_ns = timeline->windows.items->cell_ns;
	uint64_t start_ns = times->window_start_ns - times->zero_ns;
	AUTO_CLEAR(cells_clear) struct cells cells = {0};

	for (uint32_t i = 0; i < profile_sample_count(profile); i++) {
		struct sample_values values = profile_values(profile, i);
		struct cell_totals placed = cells_total(values.cells);
		struct cell_run rest = {(uint32_t)(start_ns / cell_ns),
					(uint32_t)(profile->origin.duration_ns / cell_ns) + 1,
					values.weight - placed.weight, values.hits - placed.hits};

		cells_empty(&cells);
		if (!cells_add_spread(&cells, rest) || !timeline_add_cells(timeline, i, &cells))
			return false;
		profile->accounts.rough_times += rest.hits;
	}
	return true;
}

static uint32_t first_cell_used(const struct timeline *timeline, uint32_t at_most)
{
	VEC_FOR_EACH(cells, &timeline->of_sample)
		FOR_EACH_RUN(run, cells)
			at_most = MIN(at_most, run->first);
	return at_most;
}

/*
 * A wait that was too short to keep when the window before ended brings time from before this one,
 * which then reaches back as far. A hit that came a moment after the end counts in the last cell.
 */
bool hit_times_end_window(const struct hit_times *times, struct profile *profile)
{
	struct timeline *timeline = &profile->timeline;
	struct time_window *window = timeline->windows.items;

	if (!window)
		return true;
	if (!place_the_rest(times, profile))
		return false;

	uint64_t start_ns = times->window_start_ns - times->zero_ns;
	uint32_t own_first = (uint32_t)(start_ns / window->cell_ns);
	uint32_t first = first_cell_used(timeline, own_first);
	uint64_t before_start = start_ns - first * window->cell_ns;

	*(first < own_first ? &window->early_ns : &window->lead_ns) = before_start;
	window->start_unix_ns = profile->origin.start_unix_ns - window->early_ns;
	set_length(window, window->early_ns + profile->origin.duration_ns);

	uint32_t end = first + window->cell_count;
	const struct cell_move moves[] = {{first, end, 0, 1},
					  {end, UINT32_MAX, window->cell_count - 1, UINT32_MAX}};

	return timeline_move_cells(timeline, moves, ARRAY_SIZE(moves));
}
