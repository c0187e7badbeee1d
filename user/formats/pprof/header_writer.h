/* All that a pprof file says about the profile as a whole. */
#pragma once

#include "formats/pprof/encoder.h"

/* Every sample has a value for every type, so past this many events only the total has a type. */
#define PPROF_TYPED_EVENTS 16

/*
 * The sample types are one for each event, and then their total. A single event needs no total,
 * and too many have nothing else.
 */
static inline size_t pprof_type_count(const struct profile *profile)
{
	size_t events = profile->events.count;

	return events > 1 && events <= PPROF_TYPED_EVENTS ? events + 1 : 1;
}

/* `messages` and `list` have room for each loss. */
void pprof_describe_accounts(const struct profile_accounts *accounts, Pprof__Recording *recording,
			     Pprof__Loss *messages, Pprof__Loss **list);
/* False means out of memory. */
bool pprof_put_header(struct encoder *encoder, const struct profile *profile);
