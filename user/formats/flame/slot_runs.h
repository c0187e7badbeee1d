/*
 * Adds up samples in the slots of a grid, and writes the sums for page/timeline.js as runs: slots
 * in a row that have one value. The letters are twice the number of runs, + 1 on a coarse grid, and
 * then for each run:
 *
 *   twice the slots since the run before, + 1 unless it is one slot with the value 1; and if so
 *   twice the value, + 1 if it has several slots; and if so
 *   their number.
 */
#pragma once

#include "formats/flame/time_grid.h"

#include <stdio.h>

/* docs/viewing.md states this too. */
#define MOST_SLOTS 200000

struct slot_runs {
	const struct time_grid *grid; /* of MOST_SLOTS or fewer */
	bool by_hits;
	/* A run of cells takes one for each slot after its first. At 0, nothing more is added. */
	uint64_t steps_left;
	uint32_t used_count;
	uint32_t used[MOST_SLOTS]; /* the slots whose value is not 0 */
	uint64_t values[MOST_SLOTS + 1]; /* the 0 after the last ends a run */
};

struct runs_size {
	size_t runs, letters;
};

void slot_runs_add(struct slot_runs *sums, const struct cells *cells);
/* Writes what was added, and forgets it. With `out` NULL, only measures it. */
struct runs_size slot_runs_write(struct slot_runs *sums, bool is_coarse, FILE *out);
