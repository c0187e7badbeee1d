/* Weight by function. However often a function recurs in a stack, the stack counts once. */
#pragma once

#include "profile/named.h"

struct function_total {
	uint32_t frame; /* indexes named_profile.frames */
	uint64_t self, total;
	uint64_t baseline_self, baseline_total; /* in a comparison; not normalised */
};

typedef VEC(struct function_total) function_totals;

/*
 * Each of these replaces the contents of `rows`, which the caller frees with VEC_FREE. Rows are
 * sorted by self, then total, then name.
 *
 * A thread has a row only for its stacks without frames (user mode, in a kernel-only profile), so
 * that the selves add up to the profile's total. A module's `frame` is one of its frames: see
 * row_name().
 */
bool functions_rows(const struct named_profile *named, enum row_kind kind, function_totals *rows,
		    struct error *err);
/* The functions that the self of a thread's or a module's row is made of. `total` is their self. */
bool functions_within(const struct named_profile *named, enum row_kind kind, uint32_t frame,
		      function_totals *rows, struct error *err);

static inline bool rows_are_frames(enum row_kind kind)
{
	return kind != ROWS_THREAD && kind != ROWS_MODULE;
}

/* The stack's frame that is its thread. Folded stacks do not mark it, but have it first too. */
uint32_t stack_thread(const struct named_profile *named, const struct named_stack *stack);
const char *row_name(const struct named_frame *frame, enum row_kind kind);
void functions_sort_by_total(function_totals *rows);

/* `total` is the weight of the stacks that have the call, and `self` is 0. Threads are callers. */
bool functions_callers(const struct named_profile *named, uint32_t frame, function_totals *rows,
		       struct error *err);
bool functions_callees(const struct named_profile *named, uint32_t frame, function_totals *rows,
		       struct error *err);

/*
 * By frame, the durations of the stacks that have it, for durations_free(); or NULL if memory ran
 * out. A wait for a CPU counts only from its marker on, so that a function's hits are its sleeps.
 */
struct durations *functions_durations(const struct named_profile *named);
