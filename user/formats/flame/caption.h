/* The header of a flame graph: what was profiled, and what is missing from the picture. */
#pragma once

#include "profile/description.h"
#include "profile/named.h"

/* Every line is printable. */
struct caption {
	char title[DESCRIPTION_SIZE + sizeof("Change in ")];
	char facts[2 * DESCRIPTION_SIZE]; /* the totals, the machine and the time */
	char accounts[DESCRIPTION_SIZE + sizeof("After: ")]; /* empty if the profile keeps none */
	bool has_gaps;
};

struct caption caption_of(const struct profile *profile, const struct named_profile *named);
