/*
 * A profile as people read it: stacks of printable names, equal ones merged. Every format but
 * pprof is drawn from this.
 *
 * A stack is, root first: the event (if there are several), "[cgroup PATH]" and "[cpu N]" (if split
 * by them), the thread as COMM, COMM-PID or COMM-PID/TID, then the frames, inlined ones included.
 */
#pragma once

#include "profile/frame_set.h"
#include "profile/measures.h"
#include "profile/stack_order.h"

#define NO_STACK SIZE_MAX

/*
 * Functions of one name with different owners are different frames, except in a comparison and
 * where an input file names no owners. There, frames are matched by name.
 */
struct named_profile {
	named_frames frames;
	/*
	 * Sorted by measure and then name by name, so stacks that share a prefix are neighbours,
	 * the shortest first.
	 */
	VEC(struct named_stack) stacks;
	struct durations *durations; /* by stack; NULL in a comparison, or if no stack has any */
	/* By sample, its stack or NO_STACK. NULL in a comparison, or without windows of time. */
	size_t *stack_of_sample;
	struct measures measures;
	uint64_t total; /* of all measures, so it means something only where there is one */
	const char *unit; /* "events" where the events' units differ */
	const char *only_event; /* "" if it has no name; NULL if each stack starts with its own */
	size_t measure; /* of a part: which of the whole's it is */
	bool is_comparison, is_absolute, by_hits;
	uint64_t baseline_total;
	struct named_storage *storage;
};

/* With a `baseline`, a comparison: it has every stack of either profile. */
struct named_profile *named_profile_new(const struct profile *profile,
					const struct profile *baseline, const struct naming *naming,
					struct error *err);
void named_profile_free(struct named_profile *named);
DEFINE_AUTO(struct named_profile *, named_profile_free)

/* A view of one measure alone, which lasts as long as `named` and is not freed. */
struct named_profile named_part(const struct named_profile *named, size_t measure);

static inline const char *stack_event(const struct named_profile *named,
				      const struct named_stack *stack)
{
	return named->only_event ?: named->frames.items[stack->frames[0]].name;
}

/* In a comparison, an amount before as it compares with those after. `part` has one measure. */
uint64_t scaled_baseline(const struct named_profile *part, uint64_t baseline);

/* `part` of `whole`, from 0 to 100. */
static inline double percent_of(uint64_t part, uint64_t whole)
{
	return whole ? 100 * (double)part / (double)whole : 0;
}
