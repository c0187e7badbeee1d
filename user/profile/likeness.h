/* Whether two profiles count the same thing in the same way, before they are merged or compared. */
#pragma once

#include "profile/profile.h"

struct profile_pair {
	struct profile *first, *second;
	const char *first_name, *second_name; /* for messages */
	bool is_comparison;
	const struct warnings *warnings;
	bool may_be_filtered; /* a comparison then accepts that only one is */
	bool is_shown_by_hits;
	bool is_absolute; /* a comparison of amounts */
};

/*
 * Turns the samples of both into time where their rates differ, and refuses units that still
 * differ. Any other difference gives a warning, and a caution in the profile whose header will be
 * shown: the first of a merge, or the second of a comparison.
 */
bool profile_pair_reconcile(const struct profile_pair *pair, struct error *err);
