/*
 * When one sample's hits happened: a weight and a number of hits for each cell of time. timeline.h
 * gives the cells their times.
 *
 * An hour of a large machine has tens of millions of them, so they stay packed, in about three
 * bytes each. Files hold the same bytes, and pprof.proto describes them.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CELLS_LONGEST_RUN 40 /* in bytes */

/* Each of `count` cells has this weight and these hits. */
struct cell_run {
	uint32_t first, count;
	uint64_t weight, hits;
};

/* A list of runs, which may overlap and come in any order. All zeroes is empty. */
struct cells {
	uint8_t *bytes;
	uint32_t size, capacity;
	uint32_t shift; /* added to each cell's number as it is read */
	uint32_t end; /* the cell after the last run, which the next is stored relative to */
	bool is_untidy; /* some run starts before the end of the one before */
};

struct cell_reader {
	const uint8_t *at, *end;
	struct cell_run run;
};

/* `cells` may be NULL. */
struct cell_reader cells_read(const struct cells *cells);
/* Sets `reader->run`. False at the end, or at bytes that are not a run. */
bool cells_next(struct cell_reader *reader);

/* `item` points at each run in turn. */
#define FOR_EACH_RUN(item, cells) \
	for (struct cell_reader item##_reader = cells_read(cells), *item##_once = &item##_reader; \
	     item##_once; item##_once = NULL) \
		for (const struct cell_run *const item = &item##_reader.run; \
		     cells_next(&item##_reader);)

struct cell_totals {
	uint64_t weight, hits; /* stopping at UINT64_MAX */
};

struct cell_totals cells_total(const struct cells *cells);
/* Borrows bytes from a file. False unless they are all runs, within the first `cell_count`. */
bool cells_borrow(struct cells *cells, uint8_t *bytes, size_t size, uint32_t cell_count);
void cells_clear(struct cells *cells);
/* Keeps its memory. */
void cells_empty(struct cells *cells);

/* In the rest, false means out of memory. */
bool cells_add(struct cells *cells, struct cell_run run);
/* Takes the run's weight and hits as totals, and shares them evenly among its cells. */
bool cells_add_spread(struct cells *cells, struct cell_run totals);
bool cells_append(struct cells *cells, const struct cells *more);
/* Sorts the runs and adds up those that overlap, which takes less room. */
bool cells_tidy(struct cells *cells);
/* Scales the weights so that they add up to `weight`. */
bool cells_scale(struct cells *cells, uint64_t weight);

/* The cells from `from` up to `until` become those from `to` on, each `joined` of them one. */
struct cell_move {
	uint32_t from, until, to, joined;
};

/* Adds to `moved` the cells that `moves` name. The moves are in order, and do not overlap. */
bool cells_move(struct cells *moved, const struct cells *cells, const struct cell_move *moves,
		size_t count);
