#include "profile/functions.h"

#include "profile/stack_owner.h"
#include "util/basics.h"

/* A row for every frame, and the last stack that added to each. */
struct tally {
	const struct named_profile *named;
	struct function_total *rows;
	const struct named_stack **counted_for;
	uint32_t chosen;
	enum row_kind kind;
	const uint32_t *row_of_frame; /* NULL where each frame is a row */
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

static uint32_t row_of(const struct tally *tally, uint32_t frame)
{
	return tally->row_of_frame ? tally->row_of_frame[frame] : frame;
}

uint32_t stack_thread(const struct named_profile *named, const struct named_stack *stack)
{
	uint32_t i = 0;

	for (; i + 1 < stack->depth; i++) {
		const struct named_frame *frame = &named->frames.items[stack->frames[i]];

		if (frame->is_thread || (frame->role != ROLE_LABEL && !is_label_frame(frame->name)))
			break;
	}
	return stack->frames[i];
}

static uint32_t own_row(const struct tally *tally, const struct named_stack *stack)
{
	if (tally->kind == ROWS_FUNCTION)
		return stack_owner_or_syscall(tally->named, stack);
	return tally->kind == ROWS_THREAD ? stack_thread(tally->named, stack)
					  : row_of(tally, stack_owner(tally->named, stack));
}

static void count_self(struct tally *tally, const struct named_stack *stack, uint32_t frame)
{
	struct function_total *row = &tally->rows[frame];

	row->self = add_saturating(row->self, stack->value);
	row->baseline_self = add_saturating(row->baseline_self, stack->baseline);
	count_once(tally, stack, frame);
}

static void count_rows(struct tally *tally, const struct named_stack *stack)
{
	count_self(tally, stack, own_row(tally, stack));
	if (tally->kind == ROWS_FUNCTION && tally->named->frames.items[stack->frames[0]].is_syscall)
		count_once(tally, stack, stack->frames[0]);
	for (uint32_t i = 0; tally->kind != ROWS_THREAD && i < stack->depth; i++)
		if (tally->named->frames.items[stack->frames[i]].role != ROLE_LABEL)
			count_once(tally, stack, row_of(tally, stack->frames[i]));
}

static void count_within(struct tally *tally, const struct named_stack *stack)
{
	if (own_row(tally, stack) == tally->chosen)
		count_self(tally, stack, stack_owner_or_syscall(tally->named, stack));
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

const char *row_name(const struct named_frame *frame, enum row_kind kind)
{
	if (kind != ROWS_MODULE)
		return frame->name;
	if (*frame->owner)
		return frame->owner;
	if (frame->role == ROLE_LABEL)
		return "[no frames]";
	return frame->name[0] == '[' ? frame->name : PROFILE_UNKNOWN;
}

/* For each frame, the first of its module. The caller frees it. */
static uint32_t *group_by_module(const struct named_profile *named)
{
	AUTO_CLEAR(intern_clear) struct intern names = {0};
	AUTO_FREE uint32_t *firsts = calloc(named->frames.count + 1, sizeof(*firsts));
	AUTO_FREE uint32_t *rows = calloc(named->frames.count + 1, sizeof(*rows));

	for (uint32_t i = 0; firsts && rows && i < named->frames.count; i++) {
		const char *name = row_name(&named->frames.items[i], ROWS_MODULE);
		uint32_t known = intern_count(&names), id = intern_add(&names, name, strlen(name));

		if (id == INTERN_NONE)
			return NULL;
		if (id == known)
			firsts[id] = i;
		rows[i] = firsts[id];
	}
	return firsts ? TAKE(rows) : NULL;
}

static bool collect(const struct named_profile *named, enum row_kind kind, stack_counter *count,
		    uint32_t chosen, function_totals *rows, struct error *err)
{
	AUTO_FREE uint32_t *modules = kind == ROWS_MODULE ? group_by_module(named) : NULL;
	size_t frames = named->frames.count;
	AUTO_FREE const struct named_stack **counted_for = calloc(frames + 1, sizeof(void *));

	rows->count = 0;
	if (!counted_for || (kind == ROWS_MODULE && !modules) || !VEC_RESERVE(rows, frames + 1))
		return error_no_memory(err);
	for (uint32_t i = 0; i < frames; i++)
		rows->items[i] = (struct function_total){.frame = i};

	struct tally tally = {named, rows->items, counted_for, chosen, kind, modules};

	VEC_FOR_EACH(stack, &named->stacks)
		count(&tally, stack);
	for (size_t i = 0; i < frames; i++)
		if (counted_for[i])
			rows->items[rows->count++] = rows->items[i];
	qsort_r(rows->items, rows->count, sizeof(*rows->items), hottest_first, named->frames.items);
	return true;
}

bool functions_rows(const struct named_profile *named, enum row_kind kind, function_totals *rows,
		    struct error *err)
{
	return collect(named, kind, count_rows, 0, rows, err);
}

bool functions_within(const struct named_profile *named, enum row_kind kind, uint32_t frame,
		      function_totals *rows, struct error *err)
{
	return collect(named, kind, count_within, frame, rows, err);
}

static int largest_total_first(const void *left, const void *right)
{
	const struct function_total *a = left, *b = right;

	if (a->total != b->total)
		return COMPARE(b->total, a->total);
	return a->self != b->self ? COMPARE(a->self, b->self) : COMPARE(a->frame, b->frame);
}

void functions_sort_by_total(function_totals *rows)
{
	VEC_SORT(rows, largest_total_first);
}

bool functions_callers(const struct named_profile *named, uint32_t frame, function_totals *rows,
		       struct error *err)
{
	return collect(named, ROWS_FUNCTION, count_callers, frame, rows, err);
}

bool functions_callees(const struct named_profile *named, uint32_t frame, function_totals *rows,
		       struct error *err)
{
	return collect(named, ROWS_FUNCTION, count_callees, frame, rows, err);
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
			const struct named_frame *it = &named->frames.items[frame];

			if (counted_for[frame] == stack ||
			    (it->role == ROLE_LABEL && !it->is_syscall && i + 1 < stack->depth))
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
