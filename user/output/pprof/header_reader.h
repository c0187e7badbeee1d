/* Reads a pprof file's events, origin and accounts. */
#pragma once

#include "output/pprof/decoder.h"

#define EVENT_LEFT_OUT UINT32_MAX

struct event_choice {
	size_t value; /* which of a sample's values is its weight */
	/* For each event in the file, its number in the profile, or EVENT_LEFT_OUT. */
	VEC(uint32_t) events;
};

/* `wanted` names the one event or sample type to take, or is NULL. */
bool pprof_read_header(struct decoder *decoder, const char *wanted, struct event_choice *choice);
