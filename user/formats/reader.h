/* Reads a saved profile, whichever format it is in. The limits are in docs/formats.md too. */
#pragma once

#include "formats/input.h"
#include "profile/profile.h"

#define READER_STACK_DEPTH 16384
#define READER_NAME_BYTES (64 * KIB)
#define READER_EVENTS 8192
#define READER_LOSS_REASONS 256
/* Sizes are after decompression. */
#define READER_FOLDED_BYTES (4 * GIB)
#define READER_FOLDED_LINE_BYTES (4 * MIB)
#define READER_PPROF_BYTES GIB
/* A pprof file's stacks, spelt out, may take so many times input_allowance(). */
#define READER_TEXT_ALLOWANCES 4

typedef VEC(char *) event_names;

struct read_options {
	event_names events; /* the events or the pprof sample type to take; none means all */
	const struct warnings *warnings;
};

struct profile *profile_read(struct input *input, const struct read_options *options,
			     struct error *err);
