/* Counts a hit: in a count table at once, or once --during has decided to keep its call. */
#pragma once

#include "core/during/holding.h"
#include "core/tables.h"

static __always_inline void count_tally(const struct context *context, struct tally *tally)
{
	if (calls_are_chosen() &&
	    hold_hit(tally->sample, tally->other, tally->weight, tally->length_ns, tally->flags))
		return;
	context->counters->seen++;
	store_tally(context->cpu, context->half, tally);
}

/*
 * One hit of a timed event, `length_ns` long, of which `weight_ns` has not been counted yet. With a
 * length of 0 it is the time so far of a span that goes on, and no hit.
 */
static __always_inline void count_duration(const struct context *context,
					   const struct sample *sample, __u64 weight_ns,
					   __u64 length_ns)
{
	count_tally(context,
		    &(struct tally){sample, weight_ns, length_ns, .is_unfinished = !length_ns});
}
