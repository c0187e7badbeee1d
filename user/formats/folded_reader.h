/* Reads folded stacks. They do not say what was counted, so their one event has no name. */
#pragma once

#include "formats/reader.h"

#define FOLDED_UNIT "samples"

/* Fills `profile`, which must be new. */
bool folded_read(struct input *input, const struct warnings *warnings, struct profile *profile,
		 struct error *err);
