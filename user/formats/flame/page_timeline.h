/*
 * When each stack occurred, for page/timeline.js, in no more room than a page can spare.
 *
 * Where the finest grid takes too much, the stacks that weigh most for their room stay on it: the
 * hot ones, and those that come in bursts. The rarer ones go on a coarse grid, and only their sum
 * is on the fine one. So the heat map stays sharp, and every figure exact.
 */
#pragma once

#include "formats/flame/time_grid.h"
#include "formats/format.h"

struct page_timeline {
	struct time_grid fine, coarse; /* the same, unless there are rarer stacks */
	size_t run_count; /* 0 if the profile has no times to show */
	struct timeline_plan *plan;
};

/* NULL means out of memory. */
struct page_timeline *page_timeline_new(const struct rendering *rendering);
void page_timeline_free(struct page_timeline *timeline);
DEFINE_AUTO(struct page_timeline *, page_timeline_free)

/*
 * The microseconds recorded in each fine slot; each stack's runs, as slot_runs.h describes them;
 * and for each measure, the runs of its rarer stacks together.
 */
void page_timeline_write(FILE *out, const struct page_timeline *timeline);
