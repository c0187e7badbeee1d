/* The header of a flame graph: what was profiled, and what is missing from the picture. */
#pragma once

#include "profile/description.h"
#include "profile/named.h"

/* Every line is printable. */
struct caption {
	char title[DESCRIPTION_SIZE + sizeof("Change in ")];
	char facts[2 * DESCRIPTION_SIZE]; /* a lone measure's totals, the machine and the time */
	char accounts[DESCRIPTION_SIZE + sizeof("Before: ")]; /* empty if the profile keeps none */
	bool has_gaps;
};

/* `part` has one measure. */
struct measure_text caption_totals(const struct named_profile *part);
struct caption caption_of(const struct profile *profile, const struct named_profile *named);
