#include "profile/stack_order.h"

#include "util/basics.h"

struct ordering {
	item_order *order;
	const void *context;
};

static int compare_items(const void *a, const void *b, void *context)
{
	const struct ordering *ordering = context;

	return ordering->order(*(const uint32_t *)a, *(const uint32_t *)b, ordering->context);
}

uint32_t *ranks_new(size_t count, item_order *order, const void *context)
{
	AUTO_FREE uint32_t *sorted = calloc(count + 1, sizeof(*sorted));
	AUTO_FREE uint32_t *ranks = calloc(count + 1, sizeof(*ranks));

	if (!sorted || !ranks)
		return NULL;
	for (uint32_t i = 0; i < count; i++)
		sorted[i] = i;
	qsort_r(sorted, count, sizeof(*sorted), compare_items, &(struct ordering){order, context});
	for (size_t i = 1; i < count; i++)
		ranks[sorted[i]] =
			ranks[sorted[i - 1]] + (order(sorted[i - 1], sorted[i], context) != 0);
	return TAKE(ranks);
}

static uint32_t rank_at(const struct named_stack *stack, uint32_t level,
			const struct frame_ranks *ranks)
{
	return (level + 1 == stack->depth ? ranks->as_leaf
					  : ranks->as_caller)[stack->frames[level]];
}

static int compare_stacks(const void *left, const void *right, void *ranks)
{
	const struct named_stack *a = left, *b = right;
	uint32_t shared = MIN(a->depth, b->depth);

	for (uint32_t level = 0; level < shared; level++) {
		if (a->frames[level] == b->frames[level] && level + 1 < shared)
			continue;

		uint32_t rank_a = rank_at(a, level, ranks), rank_b = rank_at(b, level, ranks);

		if (rank_a != rank_b)
			return COMPARE(rank_a, rank_b);
	}
	return COMPARE(a->depth, b->depth);
}

size_t stacks_sort_and_merge(struct named_stack *stacks, size_t count, struct frame_ranks ranks)
{
	struct named_stack *last = stacks;

	if (!count)
		return 0;
	qsort_r(stacks, count, sizeof(*stacks), compare_stacks, &ranks);
	for (const struct named_stack *next = stacks + 1; next < stacks + count; next++) {
		if (compare_stacks(last, next, &ranks) != 0) {
			*++last = *next;
			continue;
		}
		last->value = add_saturating(last->value, next->value);
		last->baseline = add_saturating(last->baseline, next->baseline);
	}
	return (size_t)(last - stacks) + 1;
}
