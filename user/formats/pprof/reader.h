/* Reads pprof: ours whole, and another program's as one event with its stacks. */
#pragma once

#include "formats/reader.h"

/* Fills `profile`, which must be new. */
bool pprof_read(struct input *input, const struct read_options *options, struct profile *profile,
		struct error *err);
