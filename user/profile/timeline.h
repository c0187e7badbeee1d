/*
 * A profile's time axis: the windows that it was merged from, each cut into cells. The cells are
 * numbered through all the windows, and each sample has a list of those that it occurred in.
 *
 * A profile that is one window without --timeline has nothing here: its origin says it all.
 */
#pragma once

#include "profile/accounts.h"
#include "profile/cells.h"
#include "shared/timeline_cell.h"

/* Past this, neighbouring cells are joined. It holds two hours of 64 busy CPUs at 99 Hz. */
#define TIMELINE_MOST_BYTES ((size_t)128 << 20)
#define TIMELINE_MOST_CELLS INT32_MAX

struct time_window {
	uint64_t start_unix_ns, duration_ns;
	uint64_t cell_ns; /* 0 without a timeline: the window is then one cell */
	uint64_t lead_ns; /* how much of its first cell lies before its start */
	/* How much of it lies before its recording began, for time that was counted late. */
	uint64_t early_ns;
	uint32_t first_cell, cell_count;
	struct profile_accounts accounts; /* blank in a profile's only window */
};

struct timeline {
	/* In the order in which they were merged. They may overlap, and leave gaps. */
	VEC(struct time_window) windows;
	VEC(struct cells) of_sample; /* up to the last that has any */
	struct cells left_out; /* of the samples that a filter took */
	size_t bytes; /* in the samples' cells */
	bool is_forgotten;
};

/* In Unix time. */
struct unix_span {
	uint64_t from_ns, until_ns;
};

/* How many cells it takes to cover the window. */
uint64_t window_cells_needed(const struct time_window *window);
/* `index` counts from the window's first cell. The span lies within the window. */
struct unix_span window_cell_time(const struct time_window *window, uint32_t index);

uint32_t timeline_cell_count(const struct timeline *timeline);
/* Whether some window was recorded with --timeline. */
bool timeline_has_cells(const struct timeline *timeline);
struct unix_span timeline_cell_time(const struct timeline *timeline, uint32_t cell);

/* For windows that were merged a second time: from `first` on, they add no length or accounts. */
void timeline_mark_as_repeated(struct timeline *timeline, size_t first);
/* For good: later merges keep no times either, so a profile that is merged into stays small. */
void timeline_forget(struct timeline *timeline);

/* In the rest, false means out of memory. */

/* Numbers the window's cells, and takes its accounts either way. */
bool timeline_add_window(struct timeline *timeline, struct time_window window);
bool timeline_add_cells(struct timeline *timeline, uint32_t sample, const struct cells *cells);
bool timeline_leave_out(struct timeline *timeline, const struct cells *cells);
/* For a sample whose weight has become `weight`. */
bool timeline_scale(struct timeline *timeline, uint32_t sample, uint64_t weight);
/* Renumbers every sample's cells. The caller changes the windows to match. */
bool timeline_move_cells(struct timeline *timeline, const struct cell_move *moves, size_t count);
/* Makes the cells longer until they fit in `most_bytes`, if that can be done. */
bool timeline_limit(struct timeline *timeline, size_t most_bytes);
