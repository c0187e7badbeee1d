#include "events/suggestions.h"

#include "util/basics.h"

/* A name is close if at most one character in this many is wrong, or two in all. */
#define CHARACTERS_PER_EDIT 4
#define FEWEST_EDITS_ALLOWED 2

void nearest_offer(struct nearest *nearest, const char *key, const char *name)
{
	size_t wanted_length = strlen(nearest->wanted), length = strlen(key);
	size_t allowed = MAX(wanted_length / CHARACTERS_PER_EDIT, FEWEST_EDITS_ALLOWED);

	if (MAX(length, wanted_length) - MIN(length, wanted_length) > allowed)
		return;

	size_t distance = text_distance(nearest->wanted, key);

	if (distance > allowed || distance >= wanted_length ||
	    (*nearest->best && distance >= nearest->distance))
		return;
	nearest->distance = distance;
	snprintf(nearest->best, sizeof(nearest->best), "%s", name);
}
