#include "events/suggestions.h"

#include "util/basics.h"
#include "util/text.h"

#include <stdio.h>

/* A name is close if at most one character in this many is wrong, or two in all. */
#define CHARACTERS_PER_EDIT 4
#define FEWEST_EDITS_ALLOWED 2
#define ROOM_FOR_THE_REST sizeof(" and 18446744073709551615 more")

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

void name_list_add(struct name_list *list, const char *name)
{
	size_t used = strlen(list->text);
	bool is_cut = list->shown < list->count++;

	if (is_cut || (list->limit && list->shown == list->limit) ||
	    used + strlen(", ") + strlen(name) + ROOM_FOR_THE_REST > sizeof(list->text))
		return;
	snprintf(list->text + used, sizeof(list->text) - used, "%s%s", used ? ", " : "", name);
	list->shown++;
}

const char *name_list_finish(struct name_list *list)
{
	size_t used = strlen(list->text);

	if (list->shown < list->count)
		snprintf(list->text + used, sizeof(list->text) - used, " and %zu more",
			 list->count - list->shown);
	return list->text;
}
