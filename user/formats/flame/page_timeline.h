/* When each stack occurred, for page/timeline.js, on the finest grid that keeps the page small. */
#pragma once

#include "formats/flame/time_grid.h"
#include "formats/format.h"

/*
 * The letters are the microseconds recorded in each slot, and then for each stack the number of its
 * runs and those. A run is slots in a row with one value:
 *
 *   2 * the slots since the run before, + 1 unless it is one slot with the value 1; and if so
 *   2 * the value, + 1 if it has several slots; and if so
 *   their number.
 */
struct page_timeline {
	struct time_grid grid;
	size_t run_count;
	char *letters; /* NULL unless the profile has two slots or more. The caller frees it */
	size_t size;
};

/* False means out of memory. */
bool page_timeline_make(struct page_timeline *timeline, const struct rendering *rendering);
