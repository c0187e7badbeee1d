/* Adds one profile to another. */
#pragma once

#include "profile/profile.h"

/*
 * Adds the samples whose entry in `wanted` is true, or all of them if it is NULL. The accounts and
 * the durations add up whole. What the two origins disagree on is left blank.
 */
bool profile_merge(struct profile *into, const struct profile *from, const bool *wanted,
		   struct error *err);
/* Adds all the samples, each with its entry in `cuts`, which has other stacks, in its place. */
bool profile_merge_cut(struct profile *into, const struct profile *from,
		       const struct profile_sample *cuts, struct error *err);

/* Copies the stacks and labels of samples, and changes their IDs to those in `into`. Adds none. */
bool profile_adopt_samples(struct profile *into, const struct profile *from,
			   struct profile_sample *samples, size_t count, struct error *err);

/* Adds a location with its lines, and never changes the lines of a different one. */
location_id profile_merge_location(struct profile *profile, struct profile_location location,
				   const struct profile_line *lines, size_t count);

/* Whether it has stacks, but does not say how, or where and when, they were recorded. */
bool profile_lacks_accounts(const struct profile *profile);
bool profile_lacks_origin(const struct profile *profile);
/* After merging such a profile, these would describe only a part. False if there were none. */
bool profile_forget_accounts(struct profile *profile);
bool profile_forget_origin(struct profile *profile);
