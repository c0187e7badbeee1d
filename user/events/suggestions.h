/* Finds the known name that is nearest to a misspelt one, for "did you mean". */
#pragma once

#include "util/text.h"

#define LONGEST_SUGGESTION 256

/* Set `wanted`, offer each known name, then read `best`: it stays empty if none is close. */
struct nearest {
	const char *wanted;
	size_t distance;
	char best[LONGEST_SUGGESTION];
};

/* Compares `wanted` with `key`, and suggests `name` for it. */
void nearest_offer(struct nearest *nearest, const char *key, const char *name);
