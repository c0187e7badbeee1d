/* What collecting gives: the hits of one stack, as addresses that have no names yet. */
#pragma once

#include "shared/collector_abi.h"
#include "util/vec.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Leaf first, with the earliest and the latest CLOCK_MONOTONIC time at which it was taken. */
struct raw_stack {
	const uint64_t *addresses;
	size_t depth;
	bool leaf_is_exact; /* an interrupted or probed instruction, not a return address */
	uint64_t first_ns, last_ns;
};

/* A record's list of marks, for --timeline. All zeroes has none. */
struct raw_marks {
	const char *table;
	uint32_t latest;
	bool one_is_missing; /* so the latest also covers hits of other cells */
};

struct raw_sample {
	const struct sample_key *key;
	struct raw_values values;
	struct raw_stack stacks[THREAD_PARTS];
	const struct copied_sample
		*copy; /* if set, the user part has yet to be unwound from this */
	/* Of a timed event's hits, as key->flags says. NULL for the time of unfinished spans. */
	const struct raw_durations *durations;
	const struct raw_sample *other; /* see SAMPLE_HAS_OTHER; or NULL */
	struct raw_marks marks;
	uint64_t record_id; /* 0 for a copy */
};

typedef VEC(struct held_stack) held_stacks;

/* Both point into what they are given. */
struct raw_sample raw_sample_of_record(const struct stack_record *record);
struct raw_sample raw_sample_of_copy(const struct copied_sample *copy);

/* The latest if `mark` is NULL. NULL after the first. */
const struct time_mark *raw_mark_before(const struct raw_marks *marks,
					const struct time_mark *mark);

/* With the durations and frames that follow it. */
size_t stack_record_size(const struct stack_record *record);
