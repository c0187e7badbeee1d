/* Reads a pprof file's events, origin and accounts. */
#pragma once

#include "formats/format.h"
#include "formats/pprof/decoder.h"

#define EVENT_LEFT_OUT UINT32_MAX
/* Left out, and in a unit of its own. */
#define EVENT_UNLIKE (UINT32_MAX - 1)

struct event_choice {
	size_t value; /* which of a sample's values is its weight */
	/* For each event in the file, its number in the profile, or EVENT_LEFT_OUT. */
	VEC(uint32_t) events;
};

bool pprof_read_header(struct decoder *decoder, const struct read_options *options,
		       struct event_choice *choice);
