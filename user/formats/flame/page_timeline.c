#include "formats/flame/page_timeline.h"

#include "formats/flame/letters.h"
#include "formats/flame/slot_runs.h"
#include "util/basics.h"

/* docs/viewing.md states this too. */
#define MOST_LETTERS 15000000
/* Beside rarer stacks: for the others, and again for the sums of the rarer. */
#define MOST_FINE_LETTERS (MOST_LETTERS / 6)
/* A long wait takes few letters, but a step for each of its slots. */
#define MOST_STEPS 100000000
#define NO_SAMPLE UINT32_MAX

struct timed_stack {
	uint32_t first_sample;
	bool is_rarer;
	struct runs_size fine_size;
	double worth; /* its share of its measure, for each letter on the fine grid */
};

struct timeline_plan {
	const struct profile *profile;
	const struct named_profile *named;
	struct timed_stack *stacks;
	uint32_t *next_sample; /* of the same stack */
	uint32_t *by_worth;
	struct slot_runs sums;
};

static void add_size(struct runs_size *sum, struct runs_size more)
{
	sum->runs += more.runs;
	sum->letters += more.letters;
}

static void add_stack(struct timeline_plan *plan, const struct time_grid *grid, size_t stack)
{
	plan->sums.grid = grid;
	for (uint32_t sample = plan->stacks[stack].first_sample; sample != NO_SAMPLE;
	     sample = plan->next_sample[sample])
		slot_runs_add(&plan->sums, profile_values(plan->profile, sample).cells);
}

/* In these, an `out` that is NULL only measures. */
static struct runs_size write_stack(FILE *out, const struct page_timeline *timeline, size_t stack)
{
	bool is_rarer = timeline->plan->stacks[stack].is_rarer;

	add_stack(timeline->plan, is_rarer ? &timeline->coarse : &timeline->fine, stack);
	return slot_runs_write(&timeline->plan->sums, is_rarer, out);
}

static struct runs_size write_sums_of_rarer(FILE *out, const struct page_timeline *timeline)
{
	struct timeline_plan *plan = timeline->plan;
	struct runs_size size = {0};

	VEC_FOR_EACH(measure, &plan->named->measures.list) {
		for (size_t i = 0; i < measure->stack_count; i++)
			if (plan->stacks[measure->first_stack + i].is_rarer)
				add_stack(plan, &timeline->fine, measure->first_stack + i);
		add_size(&size, slot_runs_write(&plan->sums, false, out));
	}
	return size;
}

/* Puts every stack on the fine grid. False if that takes too long. */
static bool measure_fine(const struct page_timeline *timeline, struct runs_size *size)
{
	struct timeline_plan *plan = timeline->plan;

	plan->sums.steps_left = MOST_STEPS;
	VEC_FOR_EACH(measure, &plan->named->measures.list) {
		size_t end = measure->first_stack + measure->stack_count;

		for (size_t i = measure->first_stack; i < end; i++) {
			struct timed_stack *stack = &plan->stacks[i];

			stack->is_rarer = false;
			stack->fine_size = write_stack(NULL, timeline, i);
			stack->worth =
				percent_of(plan->named->stacks.items[i].value, measure->total) /
				(double)stack->fine_size.letters;
			add_size(size, stack->fine_size);
			if (!plan->sums.steps_left)
				return false;
		}
	}
	/* No later pass over the stacks takes more steps than this one. */
	plan->sums.steps_left = UINT64_MAX;
	return true;
}

static int worthiest_first(const void *left, const void *right, void *context)
{
	const struct timed_stack *stacks = context;
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
	int order = COMPARE(stacks[b].worth, stacks[a].worth);

	return order ? order : COMPARE(a, b);
}

/* Gives the size of the stacks that stay on the fine grid. */
static struct runs_size choose_rarer(struct timeline_plan *plan)
{
	size_t count = plan->named->stacks.count;
	struct runs_size size = {0};

	qsort_r(plan->by_worth, count, sizeof(*plan->by_worth), worthiest_first, plan->stacks);
	for (size_t i = 0; i < count; i++) {
		struct timed_stack *stack = &plan->stacks[plan->by_worth[i]];

		stack->is_rarer = size.letters + stack->fine_size.letters > MOST_FINE_LETTERS;
		if (!stack->is_rarer)
			add_size(&size, stack->fine_size);
	}
	return size;
}

/* Lengthens the coarse slots until the rarer stacks fit beside `others`, or there is one slot. */
static struct runs_size fit_rarer(struct page_timeline *timeline, struct runs_size others)
{
	const struct timeline_plan *plan = timeline->plan;

	timeline->coarse.finest_ns = timeline->fine.slot_ns;
	for (;;) {
		struct runs_size size = others;

		time_grid_coarsen(&timeline->coarse);

		size_t most = time_grid_slots(&timeline->coarse) > 1 ? MOST_LETTERS : SIZE_MAX;

		for (size_t i = 0; i < plan->named->stacks.count && size.letters <= most; i++)
			if (plan->stacks[i].is_rarer)
				add_size(&size, write_stack(NULL, timeline, i));
		if (size.letters <= most)
			return size;
	}
}

/* False if the fine grid is too fine. */
static bool plan_for_grid(struct page_timeline *timeline)
{
	struct runs_size size = {0};

	timeline->coarse = timeline->fine;
	if (time_grid_slots(&timeline->fine) > MOST_SLOTS || !measure_fine(timeline, &size))
		return false;
	if (size.letters > MOST_LETTERS) {
		size = choose_rarer(timeline->plan);

		struct runs_size sums = write_sums_of_rarer(NULL, timeline);

		if (sums.letters > MOST_FINE_LETTERS)
			return false;
		add_size(&size, sums);
		size = fit_rarer(timeline, size);
	}
	timeline->run_count = size.runs;
	return true;
}

static bool start_plan(struct timeline_plan *plan, const struct rendering *rendering)
{
	const struct named_profile *named = rendering->named;
	uint32_t samples = profile_sample_count(rendering->profile);

	plan->profile = rendering->profile;
	plan->named = named;
	plan->sums.by_hits = named->by_hits;
	plan->stacks = calloc(named->stacks.count + 1, sizeof(*plan->stacks));
	plan->by_worth = calloc(named->stacks.count + 1, sizeof(*plan->by_worth));
	plan->next_sample = calloc(samples + 1, sizeof(*plan->next_sample));
	if (!plan->stacks || !plan->by_worth || !plan->next_sample)
		return false;
	for (uint32_t i = 0; i < named->stacks.count; i++) {
		plan->stacks[i].first_sample = NO_SAMPLE;
		plan->by_worth[i] = i;
	}
	for (uint32_t sample = 0; sample < samples; sample++) {
		size_t stack = named->stack_of_sample[sample];

		if (stack == NO_STACK)
			continue;
		plan->next_sample[sample] = plan->stacks[stack].first_sample;
		plan->stacks[stack].first_sample = sample;
	}
	return true;
}

struct page_timeline *page_timeline_new(const struct rendering *rendering)
{
	AUTO(page_timeline_free) struct page_timeline *timeline = calloc(1, sizeof(*timeline));

	if (!timeline || !rendering->named->stack_of_sample)
		return TAKE(timeline);
	timeline->plan = calloc(1, sizeof(*timeline->plan));
	if (!timeline->plan || !start_plan(timeline->plan, rendering) ||
	    !time_grid_init(&timeline->fine, rendering->profile))
		return NULL;
	while (time_grid_slots(&timeline->fine) > 1 && !plan_for_grid(timeline))
		time_grid_coarsen(&timeline->fine);
	return TAKE(timeline);
}

void page_timeline_free(struct page_timeline *timeline)
{
	if (timeline && timeline->plan) {
		free(timeline->plan->stacks);
		free(timeline->plan->by_worth);
		free(timeline->plan->next_sample);
		free(timeline->plan);
	}
	free(timeline);
}

void page_timeline_write(FILE *out, const struct page_timeline *timeline)
{
	if (!timeline->run_count)
		return;

	uint64_t *recorded_ns = timeline->plan->sums.values;

	time_grid_add_recorded(&timeline->fine, recorded_ns);
	for (uint64_t slot = 0; slot < time_grid_slots(&timeline->fine); slot++) {
		write_letters(out, recorded_ns[slot] / NS_PER_US);
		recorded_ns[slot] = 0;
	}
	for (size_t stack = 0; stack < timeline->plan->named->stacks.count; stack++)
		write_stack(out, timeline, stack);
	write_sums_of_rarer(out, timeline);
}
