#include "profile/stack_order.h"

#include "util/basics.h"
#include "util/scope.h"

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

/*
 * A stack in a sorted run. Stacks share long prefixes, and knowing how long settles most
 * comparisons of a merge sort without a look at the frames.
 */
struct entry {
	const struct named_stack *stack;
	uint32_t shared; /* frames in common with the entry before */
};

/* Whether `a` may come first. `level` starts within their common prefix, and ends just past it. */
static bool precedes(const struct named_stack *a, const struct named_stack *b, uint32_t *level,
		     const struct frame_ranks *ranks)
{
	for (uint32_t end = MIN(a->depth, b->depth); *level < end; ++*level) {
		if (a->frames[*level] == b->frames[*level] && *level + 1 < end)
			continue;

		uint32_t rank_a = rank_at(a, *level, ranks), rank_b = rank_at(b, *level, ranks);

		if (rank_a != rank_b)
			return rank_a < rank_b;
	}
	return a->depth <= b->depth;
}

/* The head of each run counts what it shares with the entry that was put out last. */
static void merge_runs(struct entry *left, struct entry *middle, const struct entry *end,
		       struct entry *out, const struct frame_ranks *ranks)
{
	struct entry *right = middle;

	while (left < middle && right < end) {
		bool left_first = left->shared > right->shared;

		if (left->shared == right->shared) {
			uint32_t level = left->shared;

			left_first = precedes(left->stack, right->stack, &level, ranks);
			(left_first ? right : left)->shared = level;
		}
		*out++ = left_first ? *left++ : *right++;
	}
	out = mempcpy(out, left, (size_t)(middle - left) * sizeof(*left));
	memcpy(out, right, (size_t)(end - right) * sizeof(*right));
}

/* Both arrays start with the same entries. `to` ends sorted, and `from` is scratch space. */
static void sort_entries(struct entry *from, struct entry *to, size_t count,
			 const struct frame_ranks *ranks)
{
	size_t half = count / 2;

	if (!half)
		return;
	sort_entries(to, from, half, ranks);
	sort_entries(to + half, from + half, count - half, ranks);
	merge_runs(from, from + half, from + count, to, ranks);
}

struct named_stack *stacks_sorted(const struct named_stack *stacks, size_t *count,
				  struct frame_ranks ranks, size_t *places)
{
	AUTO_FREE struct entry *entries = calloc(2 * *count + 1, sizeof(*entries));
	AUTO_FREE struct named_stack *sorted = calloc(*count + 1, sizeof(*sorted));
	struct named_stack *end = sorted;

	if (!entries || !sorted)
		return NULL;
	for (size_t i = 0; i < *count; i++)
		entries[i].stack = entries[*count + i].stack = &stacks[i];
	sort_entries(entries + *count, entries, *count, &ranks);
	for (size_t i = 0; i < *count; i++) {
		const struct named_stack *next = entries[i].stack;

		/* A stack's prefix sorts before it, so one that shares all its frames is a repeat.
		 */
		if (!i || entries[i].shared < next->depth) {
			*end++ = *next;
		} else {
			end[-1].value = add_saturating(end[-1].value, next->value);
			end[-1].baseline = add_saturating(end[-1].baseline, next->baseline);
		}
		if (places)
			places[next - stacks] = (size_t)(end - sorted) - 1;
	}
	*count = (size_t)(end - sorted);
	return TAKE(sorted);
}
