/* Reads a saved profile, whichever format it is in. The limits are in docs/formats.md too. */
#pragma once

#include "output/input.h"
#include "profile/profile.h"

#define READER_STACK_DEPTH 16384
#define READER_NAME_BYTES (64 * KIB)
/* Sizes are after decompression. */
#define READER_FOLDED_BYTES (4 * GIB)
#define READER_FOLDED_LINE_BYTES (4 * MIB)

struct read_options {
	const struct warnings *warnings;
};

struct profile *profile_read(struct input *input, const struct read_options *options,
			     struct error *err);
