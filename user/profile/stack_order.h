/* Sorts stacks frame by frame, and adds up those that come out equal. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct named_stack {
	const uint32_t *frames; /* indexes into named_profile.frames, root first */
	uint32_t depth;
	uint64_t value;
	uint64_t baseline; /* in a comparison: the value before, not normalised */
};

/* Indexed by frame. Frames of equal rank count as the same frame. */
struct frame_ranks {
	const uint32_t *as_caller;
	const uint32_t *as_leaf;
};

typedef int item_order(uint32_t a, uint32_t b, const void *context);

/* The place of each of the items 0 to `count` - 1 in that order, for the caller to free. */
uint32_t *ranks_new(size_t count, item_order *order, const void *context);

/*
 * A new array for the caller to free, or NULL if memory ran out. `count` becomes its length. Unless
 * `places` is NULL, it gets each stack's index in the new array.
 */
struct named_stack *stacks_sorted(const struct named_stack *stacks, size_t *count,
				  struct frame_ranks ranks, size_t *places);
