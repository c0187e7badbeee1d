/* User stacks that were unwound from copies, and wait for the records of their spans. */
#pragma once

#include "collect/raw_sample.h"
#include "util/intern.h"

struct unwound_stack {
	const uint64_t *addresses; /* leaf first */
	size_t depth;
	bool is_truncated;
};

struct stack_shelf {
	struct intern spans, addresses;
	VEC(struct unwound_stack) of_span;
};

/* All zeroes is empty. Of each pair of shelves, the first is the newer. */
struct span_stacks {
	struct stack_shelf ended[2]; /* a record comes in the drain of its copy, or in the next */
	struct stack_shelf open[2]; /* a record comes in each window until the span ends */
};

/* A stack for which there is no memory is just not found later. */
void span_stacks_add(struct span_stacks *stacks, const struct copied_sample *copy,
		     struct unwound_stack stack);
/* The addresses last until the next call of the functions below. */
bool span_stacks_find(struct span_stacks *stacks, const struct raw_sample *record,
		      struct unwound_stack *found);

/* Keeps the stacks of `held` records for longer. */
void span_stacks_end_drain(struct span_stacks *stacks, const held_stacks *held);
void span_stacks_end_window(struct span_stacks *stacks);
void span_stacks_clear(struct span_stacks *stacks);
