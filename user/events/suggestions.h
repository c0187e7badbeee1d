/* The parts of an error that offer a way out: the nearest name, or a list of names. */
#pragma once

#include <stddef.h>

#define LONGEST_SUGGESTION 256

/* Set `wanted`, offer each known name, then read `best`: it stays empty if none is close. */
struct nearest {
	const char *wanted;
	size_t distance;
	char best[LONGEST_SUGGESTION];
};

/* Compares `wanted` with `key`, and suggests `name` for it. */
void nearest_offer(struct nearest *nearest, const char *key, const char *name);

/* "a, b, c", cut to `limit` names (0 for as many as fit). All zeroes is an empty one. */
struct name_list {
	size_t limit, count, shown;
	char text[640];
};

void name_list_add(struct name_list *list, const char *name);
/* The text, with " and N more" if it was cut. Call it once. */
const char *name_list_finish(struct name_list *list);
