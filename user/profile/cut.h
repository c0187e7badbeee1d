/* Cuts a range of time out of a profile. A cell belongs to the range that holds its middle. */
#pragma once

#include "profile/profile.h"

/* Windows without a timeline, which can only be taken whole or left out. */
struct split_windows {
	size_t count;
	struct unix_span first;
};

/* Zero it, and it adds up over the profiles that are cut. */
struct cut_outcome {
	size_t windows, windows_kept;
	/* Those that the range ends inside. */
	struct split_windows taken_whole, left_out;
};

/* Whether it says when its stacks occurred, if only by the start and length of its one window. */
bool profile_can_be_cut(const struct profile *profile);

/* Replaces `*profile`, by NULL if none of it is in the range. The caller frees it either way. */
bool profile_cut(struct profile **profile, struct unix_span range, struct cut_outcome *outcome,
		 struct error *err);
