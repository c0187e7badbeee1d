#include "profile/functions.h"

#include "profile/blocking_call.h"
#include "util/basics.h"

/* A row for every frame, and the last stack that added to each. */
struct tally {
	const struct named_profile *named;
	struct function_total *rows;
	const struct named_stack **counted_for;
	uint32_t chosen;
};

typedef void stack_counter(struct tally *tally, const struct named_stack *stack);

static void count_once(struct tally *tally, const struct named_stack *stack, uint32_t frame)
{
	struct function_total *row = &tally->rows[frame];

	if (tally->counted_for[frame] == stack)
		return;
	tally->counted_for[frame] = stack;
	row->total = add_saturating(row->total, stack->value);
	row->baseline_total = add_saturating(row->baseline_total, stack->baseline);
}

static void count_functions(struct tally *tally, const struct named_stack *stack)
{
	uint32_t leaf = stack_owner(tally->named, stack);
	struct function_total *row = &tally->rows[leaf];

	row->self = add_saturating(row->self, stack->value);
	row->baseline_self = add_saturating(row->baseline_self, stack->baseline);
	count_once(tally, stack, leaf);
	for (uint32_t i = 0; i < stack->depth; i++)
		if (tally->named->frames.items[stack->frames[i]].role != ROLE_LABEL)
			count_once(tally, stack, stack->frames[i]);
}

static void count_callers(struct tally *tally, const struct named_stack *stack)
{
	for (uint32_t i = 1; i < stack->depth; i++)
		if (stack->frames[i] == tally->chosen)
			count_once(tally, stack, stack->frames[i - 1]);
}

static void count_callees(struct tally *tally, const struct named_stack *stack)
{
	for (uint32_t i = 1; i < stack->depth; i++)
		if (stack->frames[i - 1] == tally->chosen)
			count_once(tally, stack, stack->frames[i]);
}

static int hottest_first(const void *left, const void *right, void *context)
{
	const struct function_total *a = left, *b = right;
	const struct named_frame *frames = context;

	if (a->self != b->self)
		return COMPARE(b->self, a->self);
	if (a->total != b->total)
		return COMPARE(b->total, a->total);

	int order = strcmp(frames[a->frame].name, frames[b->frame].name);

	return order ? order : strcmp(frames[a->frame].owner, frames[b->frame].owner);
}

static bool collect(const struct named_profile *named, stack_counter *count, uint32_t chosen,
		    function_totals *rows, struct error *err)
{
	size_t frames = named->frames.count;
	AUTO_FREE const struct named_stack **counted_for = calloc(frames + 1, sizeof(void *));

	rows->count = 0;
	if (!counted_for || !VEC_RESERVE(rows, frames + 1))
		return error_no_memory(err);
	for (uint32_t i = 0; i < frames; i++)
		rows->items[i] = (struct function_total){.frame = i};

	struct tally tally = {named, rows->items, counted_for, chosen};

	VEC_FOR_EACH(stack, &named->stacks)
		count(&tally, stack);
	for (size_t i = 0; i < frames; i++)
		if (counted_for[i])
			rows->items[rows->count++] = rows->items[i];
	qsort_r(rows->items, rows->count, sizeof(*rows->items), hottest_first, named->frames.items);
	return true;
}

bool functions_hottest(const struct named_profile *named, function_totals *rows, struct error *err)
{
	return collect(named, count_functions, 0, rows, err);
}

bool functions_callers(const struct named_profile *named, uint32_t frame, function_totals *rows,
		       struct error *err)
{
	return collect(named, count_callers, frame, rows, err);
}

bool functions_callees(const struct named_profile *named, uint32_t frame, function_totals *rows,
		       struct error *err)
{
	return collect(named, count_callees, frame, rows, err);
}

static uint32_t first_timed_frame(const struct named_profile *named,
				  const struct named_stack *stack)
{
	for (uint32_t i = 0; i < stack->depth; i++) {
		const struct named_frame *frame = &named->frames.items[stack->frames[i]];

		if (frame->kind == CODE_NONE && frame->role == ROLE_CODE &&
		    (equals(frame->name, PROFILE_RUN_QUEUE) ||
		     equals(frame->name, PROFILE_THROTTLED)))
			return i;
	}
	return 0;
}

struct durations *functions_durations(const struct named_profile *named)
{
	size_t frames = named->frames.count;
	AUTO_FREE const struct named_stack **counted_for = calloc(frames + 1, sizeof(void *));
	struct durations *by_frame = calloc(frames + 1, sizeof(*by_frame));
	bool added = counted_for && by_frame;

	for (size_t index = 0; added && named->durations && index < named->stacks.count; index++) {
		const struct named_stack *stack = &named->stacks.items[index];

		for (uint32_t i = first_timed_frame(named, stack); added && i < stack->depth; i++) {
			uint32_t frame = stack->frames[i];

			if (counted_for[frame] == stack ||
			    (named->frames.items[frame].role == ROLE_LABEL && i + 1 < stack->depth))
				continue;
			counted_for[frame] = stack;
			added = durations_add(&by_frame[frame], &named->durations[index]);
		}
	}
	if (added)
		return by_frame;
	durations_free(by_frame, frames);
	return NULL;
}
