/*
 * A level is an event whose samples say what there was at the end of the profile, such as memory
 * that was outstanding. A later window has the same memory again, so windows do not add up.
 */
#pragma once

#include "profile/profile.h"

/* As profile_merge(), but without the samples of levels. */
bool profile_merge_without_levels(struct profile *into, const struct profile *from,
				  struct error *err);
/* Adds only those samples. */
bool profile_merge_levels(struct profile *into, const struct profile *from, struct error *err);

/* Before a merge or a cut, after which the start and the duration no longer lead to the end. */
void levels_note_times(struct profile *profile);
/* Before a cut that ends before the profile began: its levels are those of a later time. */
void levels_leave_out(struct profile *profile);

/* Of many profiles, the latest levels of each host and target. All zeroes is empty. */
struct latest_levels {
	VEC(struct profile *) profiles;
	size_t superseded;
};

void latest_levels_clear(struct latest_levels *latest);
/* Replaces a profile that has levels by a copy without their samples. */
bool latest_levels_take(struct latest_levels *latest, struct profile **profile, struct error *err);
/* Warns if any were left out. */
bool latest_levels_add_to(const struct latest_levels *latest, struct profile *into,
			  const struct warnings *warnings, struct error *err);
