#include "formats/flame/time_grid.h"

#include "profile/profile_times.h"
#include "util/basics.h"

#define LONGEST_STEP 5

static const uint32_t round_ms[] = {100,   200,	  500,	  1000,	  2000,	  5000,	   10000,
				    30000, 60000, 120000, 300000, 600000, 1800000, 3600000};

static uint64_t middle_of(const struct time_grid *grid, const struct time_window *window,
			  uint32_t index)
{
	struct unix_span span = window_cell_time(window, index);

	return span.from_ns - grid->start_unix_ns + (span.until_ns - span.from_ns) / 2;
}

static int shortest_first(const void *left, const void *right)
{
	return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

static uint64_t rounded_up(uint64_t ns, uint64_t step)
{
	return ns ? ((ns - 1) / step + 1) * step : step;
}

/* Windows end a little early or late. This gives the --interval that they were meant to have. */
static uint64_t interval_of(uint64_t duration_ns)
{
	uint64_t step = duration_ns > NS_PER_SECOND ? 100 * NS_PER_MS : 10 * NS_PER_MS;

	return MAX((duration_ns + step / 2) / step, 1) * step;
}

/* A window without a timeline cannot be divided, so none may be much longer than a slot. */
static uint64_t slot_for_windows(const uint64_t *sorted_ns, size_t count)
{
	return rounded_up(sorted_ns[count - 1] / 3 * 2, interval_of(sorted_ns[count / 2]));
}

bool time_grid_init(struct time_grid *grid, const struct profile *profile)
{
	const struct timeline *timeline = &profile->timeline;
	AUTO_FREE uint64_t *undivided = calloc(timeline->windows.count, sizeof(*undivided));
	size_t count = 0;
	uint64_t cell_ns = 0;

	if (!undivided)
		return false;
	*grid = (struct time_grid){timeline, timeline_extent(profile).from_ns};
	VEC_FOR_EACH(window, &timeline->windows) {
		if (!window->cell_ns)
			undivided[count++] = window->duration_ns;
		cell_ns = MAX(cell_ns, MIN(window->cell_ns, INT64_MAX));
		grid->last_middle_ns =
			MAX(grid->last_middle_ns, middle_of(grid, window, window->cell_count - 1));
	}
	grid->has_whole_windows = count;
	qsort(undivided, count, sizeof(*undivided), shortest_first);
	grid->slot_ns = grid->finest_ns = rounded_up(count ? slot_for_windows(undivided, count) : 0,
						     rounded_up(cell_ns, NS_PER_MS));
	return true;
}

void time_grid_coarsen(struct time_grid *grid)
{
	for (size_t i = 0; i < ARRAY_SIZE(round_ms); i++) {
		uint64_t round_ns = (uint64_t)round_ms[i] * NS_PER_MS;
		uint64_t step = round_ns / grid->slot_ns;

		if (step >= 2 && step <= LONGEST_STEP && round_ns % grid->finest_ns == 0) {
			grid->slot_ns = round_ns;
			return;
		}
	}
	grid->slot_ns = add_saturating(grid->slot_ns, grid->slot_ns);
}

uint64_t time_grid_slots(const struct time_grid *grid)
{
	return grid->last_middle_ns / grid->slot_ns + 1;
}

struct slot_cells time_grid_place(const struct time_grid *grid, uint32_t cell)
{
	size_t after = VEC_COUNT_BEFORE(each, &grid->timeline->windows, each->first_cell <= cell);
	const struct time_window *window = &grid->timeline->windows.items[after - 1];
	uint32_t index = cell - window->first_cell, last = window->cell_count - 1;
	uint64_t middle = MIN(middle_of(grid, window, index), grid->last_middle_ns);
	struct slot_cells place = {(uint32_t)(middle / grid->slot_ns), 1};

	/* A window's first and last cells may be short. Those between are evenly spaced. */
	if (index && index < last) {
		uint64_t room_ns = grid->slot_ns - 1 - middle % grid->slot_ns;

		place.count = (uint32_t)MIN(room_ns / window->cell_ns + 1, last - index);
	}
	return place;
}

void time_grid_add_recorded(const struct time_grid *grid, uint64_t *by_slot)
{
	for (uint32_t cell = 0; cell < timeline_cell_count(grid->timeline);) {
		struct slot_cells place = time_grid_place(grid, cell);
		struct unix_span span = timeline_cell_time(grid->timeline, cell);

		by_slot[place.slot] = add_saturating(by_slot[place.slot],
						     (span.until_ns - span.from_ns) * place.count);
		cell += place.count;
	}
}
