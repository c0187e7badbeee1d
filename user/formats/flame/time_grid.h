/*
 * The page's time axis: slots of one length, from the profile's start. Each cell of the profile
 * belongs to the slot that its middle is in, as it does for --from and --to.
 */
#pragma once

#include "profile/profile.h"

struct time_grid {
	const struct timeline *timeline;
	uint64_t start_unix_ns;
	uint64_t last_middle_ns; /* of any cell, from the start */
	uint64_t finest_ns; /* the shortest slot that the profile's cells allow */
	uint64_t slot_ns; /* a multiple of that, and whole milliseconds */
	bool has_whole_windows; /* some window has no timeline */
};

/* Cells that follow one another, and are in one slot. */
struct slot_cells {
	uint32_t slot, count;
};

/* The finest grid for a profile that has windows. False means out of memory. */
bool time_grid_init(struct time_grid *grid, const struct profile *profile);
/* Makes the slots at least twice as long, and a round length if it can. */
void time_grid_coarsen(struct time_grid *grid);
uint64_t time_grid_slots(const struct time_grid *grid);
/* The slot of `cell`, with some or all of the later cells that it has. */
struct slot_cells time_grid_place(const struct time_grid *grid, uint32_t cell);
/* Adds to each slot the nanoseconds that were recorded in it. */
void time_grid_add_recorded(const struct time_grid *grid, uint64_t *by_slot);
