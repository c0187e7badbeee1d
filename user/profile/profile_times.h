/* The times of a whole profile, whether or not it has windows, and how they merge. */
#pragma once

#include "profile/profile.h"

/* From the earliest start to the latest end. */
struct unix_span timeline_extent(const struct profile *profile);
const struct profile_accounts *timeline_accounts(const struct profile *profile,
						 const struct time_window *window);

/* In the rest, false means out of memory. */

/* Gives a profile that has no windows the one that its origin stands for. */
bool timeline_spell_out(struct profile *profile);

/* The two steps of a merge: first this, before anything else in `into` changes. */
bool timeline_merge_windows(struct profile *into, const struct profile *from, uint32_t *shift);
/* Then, for each sample, its cells as `into` numbers them. They last until `from` changes. */
struct merged_cells {
	struct cells cells;
	uint8_t room[CELLS_LONGEST_RUN];
};

const struct cells *timeline_merged_cells(const struct profile *from, uint32_t sample,
					  uint32_t shift, struct merged_cells *storage);
