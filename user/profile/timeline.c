#include "profile/timeline.h"

#include "util/basics.h"
#include "util/scope.h"

uint64_t window_cells_needed(const struct time_window *window)
{
	uint64_t length = window->lead_ns + window->duration_ns;

	return window->cell_ns && length ? (length - 1) / window->cell_ns + 1 : 1;
}

struct unix_span window_cell_time(const struct time_window *window, uint32_t index)
{
	uint64_t from = index ? index * window->cell_ns - window->lead_ns : 0;
	uint64_t until = index + 1 < window->cell_count
				 ? (index + 1) * window->cell_ns - window->lead_ns
				 : window->duration_ns;

	return (struct unix_span){window->start_unix_ns + from, window->start_unix_ns + until};
}

uint32_t timeline_cell_count(const struct timeline *timeline)
{
	if (!timeline->windows.count)
		return 0;

	const struct time_window *last = &timeline->windows.items[timeline->windows.count - 1];

	return last->first_cell + last->cell_count;
}

bool timeline_has_cells(const struct timeline *timeline)
{
	VEC_FOR_EACH(window, &timeline->windows)
		if (window->cell_ns)
			return true;
	return false;
}

struct unix_span timeline_cell_time(const struct timeline *timeline, uint32_t cell)
{
	size_t after = VEC_COUNT_BEFORE(window, &timeline->windows, window->first_cell <= cell);
	const struct time_window *window = &timeline->windows.items[after - 1];

	return window_cell_time(window, cell - window->first_cell);
}

void timeline_mark_as_repeated(struct timeline *timeline, size_t first)
{
	for (size_t i = first; i < timeline->windows.count; i++) {
		struct time_window *window = &timeline->windows.items[i];

		VEC_FREE(&window->accounts.losses);
		window->accounts = (struct profile_accounts){0};
		window->early_ns = window->duration_ns;
	}
}

void timeline_forget(struct timeline *timeline)
{
	VEC_FOR_EACH(window, &timeline->windows)
		VEC_FREE(&window->accounts.losses);
	VEC_FOR_EACH(cells, &timeline->of_sample)
		cells_clear(cells);
	VEC_FREE(&timeline->windows);
	VEC_FREE(&timeline->of_sample);
	cells_clear(&timeline->left_out);
	*timeline = (struct timeline){.is_forgotten = true};
}

bool timeline_add_window(struct timeline *timeline, struct time_window window)
{
	window.first_cell = timeline_cell_count(timeline);
	window.cell_count = (uint32_t)window_cells_needed(&window);
	if (VEC_PUSH(&timeline->windows, window))
		return true;
	VEC_FREE(&window.accounts.losses);
	return false;
}

bool timeline_add_cells(struct timeline *timeline, uint32_t sample, const struct cells *cells)
{
	if (!timeline->windows.count)
		return true;
	while (timeline->of_sample.count <= sample)
		if (!VEC_PUSH(&timeline->of_sample, (struct cells){0}))
			return false;

	struct cells *own = &timeline->of_sample.items[sample];

	timeline->bytes -= own->size;

	bool added = cells_append(own, cells);

	timeline->bytes += own->size;
	return added;
}

bool timeline_leave_out(struct timeline *timeline, const struct cells *cells)
{
	return !timeline->windows.count || !cells || cells_append(&timeline->left_out, cells);
}

bool timeline_scale(struct timeline *timeline, uint32_t sample, uint64_t weight)
{
	if (sample >= timeline->of_sample.count)
		return true;

	struct cells *cells = &timeline->of_sample.items[sample];

	timeline->bytes -= cells->size;

	bool scaled = cells_scale(cells, weight);

	timeline->bytes += cells->size;
	return scaled;
}

static bool move_in_place(struct cells *cells, const struct cell_move *moves, size_t count)
{
	struct cells moved = {0};
	bool is_whole = cells_move(&moved, cells, moves, count);

	cells_clear(cells);
	*cells = moved;
	return is_whole;
}

bool timeline_move_cells(struct timeline *timeline, const struct cell_move *moves, size_t count)
{
	timeline->bytes = 0;
	VEC_FOR_EACH(cells, &timeline->of_sample) {
		if (!move_in_place(cells, moves, count))
			return false;
		timeline->bytes += cells->size;
	}
	return move_in_place(&timeline->left_out, moves, count);
}

/* 0 if every window is one cell. */
static uint64_t shortest_cell(const struct timeline *timeline)
{
	uint64_t shortest = 0;

	VEC_FOR_EACH(window, &timeline->windows)
		if (window->cell_count > 1 && (!shortest || window->cell_ns < shortest))
			shortest = window->cell_ns;
	return shortest;
}

/* The lengths go 20 ms, 100 ms, 200 ms, 1 s and so on, which keeps round times between cells. */
static uint32_t cells_to_join(uint64_t cell_ns)
{
	while (cell_ns % 10 == 0)
		cell_ns /= 10;
	return cell_ns == 2 ? 5 : 2;
}

static bool lengthen(struct timeline *timeline, uint64_t cell_ns)
{
	AUTO_FREE struct cell_move *moves = calloc(timeline->windows.count, sizeof(*moves));
	struct cell_move *move = moves;
	uint32_t next = 0;

	if (!moves)
		return false;
	VEC_FOR_EACH(window, &timeline->windows) {
		uint32_t joined = window->cell_ns == cell_ns ? cells_to_join(cell_ns) : 1;

		*move++ = (struct cell_move){window->first_cell,
					     window->first_cell + window->cell_count, next, joined};
		window->cell_ns *= joined;
		window->first_cell = next;
		window->cell_count = howmany(window->cell_count, joined);
		next += window->cell_count;
	}
	return timeline_move_cells(timeline, moves, timeline->windows.count);
}

bool timeline_limit(struct timeline *timeline, size_t most_bytes)
{
	if (timeline->bytes <= most_bytes)
		return true;
	/* Well below the limit, or each further merge would have to do this again. */
	for (uint64_t cell_ns;
	     timeline->bytes > most_bytes / 4 * 3 && (cell_ns = shortest_cell(timeline));)
		if (!lengthen(timeline, cell_ns))
			return false;
	return true;
}
