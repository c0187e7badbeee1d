#include "formats/flame/page_timeline.h"

#include "formats/flame/letters.h"
#include "util/basics.h"

/* The limits of the page, which docs/viewing.md states too. */
#define MOST_LETTERS 14000000
#define MOST_SLOTS 200000
/* A long wait takes few letters, but time for each of its slots. */
#define MOST_SLOTS_OF_LONG_RUNS 100000000
/* With more than one slot in so many, a stack's are found faster by a scan than by a sort. */
#define DENSE_FROM 64
#define NO_SAMPLE UINT32_MAX

struct encoder {
	const struct rendering *rendering;
	struct page_timeline *timeline;
	/* The samples of each stack, as linked lists. */
	const uint32_t *first_sample, *next_sample;
	/* The stack at hand: its value in each slot, and the slots where that is not 0. */
	uint64_t *values;
	uint32_t *used;
	uint32_t used_count;
	uint64_t slots_of_long_runs;
};

static bool is_too_slow(const struct encoder *encoder)
{
	return encoder->slots_of_long_runs > MOST_SLOTS_OF_LONG_RUNS;
}

static void add_run(struct encoder *encoder, const struct cell_run *run)
{
	uint64_t value = encoder->rendering->named->by_hits ? run->hits : run->weight;

	for (uint32_t done = 0; value && done < run->count && !is_too_slow(encoder);) {
		struct slot_cells place =
			time_grid_place(&encoder->timeline->grid, run->first + done);
		uint32_t count = MIN(place.count, run->count - done);
		uint64_t *sum = &encoder->values[place.slot];

		if (!*sum)
			encoder->used[encoder->used_count++] = place.slot;
		*sum = add_saturating(*sum, scale_rounded(value, count, 1));
		encoder->slots_of_long_runs += done > 0;
		done += count;
	}
}

static int earliest_first(const void *left, const void *right)
{
	return COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

static void gather_stack(struct encoder *encoder, size_t stack)
{
	uint64_t slots = time_grid_slots(&encoder->timeline->grid);

	encoder->used_count = 0;
	for (uint32_t sample = encoder->first_sample[stack]; sample != NO_SAMPLE;
	     sample = encoder->next_sample[sample])
		FOR_EACH_RUN(run, profile_values(encoder->rendering->profile, sample).cells)
			add_run(encoder, run);
	if (encoder->used_count <= slots / DENSE_FROM) {
		qsort(encoder->used, encoder->used_count, sizeof(*encoder->used), earliest_first);
		return;
	}
	for (uint32_t slot = 0, found = 0; slot < slots; slot++)
		if (encoder->values[slot])
			encoder->used[found++] = slot;
}

/* How many slots the run has that starts at this place in `used`. */
static uint32_t run_length(const struct encoder *encoder, uint32_t place)
{
	const uint64_t *values = &encoder->values[encoder->used[place]];
	uint32_t length = 1;

	while (values[length] == values[0])
		length++;
	return length;
}

static void write_stack(FILE *out, struct encoder *encoder)
{
	uint32_t runs = 0;

	for (uint32_t i = 0; i < encoder->used_count; i += run_length(encoder, i))
		runs++;
	write_letters(out, runs);
	encoder->timeline->run_count += runs;
	for (uint32_t i = 0, end = 0, length; i < encoder->used_count; i += length) {
		uint32_t slot = encoder->used[i];
		uint64_t value = MIN(encoder->values[slot], INT64_MAX);

		length = run_length(encoder, i);
		write_letters(out, 2 * (slot - end) + (value > 1 || length > 1));
		if (value > 1 || length > 1)
			write_letters(out, 2 * value + (length > 1));
		if (length > 1)
			write_letters(out, length);
		memset(&encoder->values[slot], 0, length * sizeof(*encoder->values));
		end = slot + length;
	}
}

/* False as soon as the grid proves too fine. */
static bool write_all(FILE *out, struct encoder *encoder)
{
	const struct time_grid *grid = &encoder->timeline->grid;

	encoder->timeline->run_count = encoder->slots_of_long_runs = 0;
	time_grid_add_recorded(grid, encoder->values);
	for (uint64_t slot = 0; slot < time_grid_slots(grid); slot++) {
		write_letters(out, encoder->values[slot] / NS_PER_US);
		encoder->values[slot] = 0;
	}
	for (size_t stack = 0; stack < encoder->rendering->named->stacks.count; stack++) {
		gather_stack(encoder, stack);
		write_stack(out, encoder);
		if (ftell(out) > MOST_LETTERS || is_too_slow(encoder))
			return false;
	}
	return true;
}

static bool encode(struct encoder *encoder)
{
	struct page_timeline *timeline = encoder->timeline;

	for (; time_grid_slots(&timeline->grid) > 1; time_grid_coarsen(&timeline->grid)) {
		if (time_grid_slots(&timeline->grid) > MOST_SLOTS)
			continue;

		FILE *out = open_memstream(&timeline->letters, &timeline->size);

		if (!out)
			return false;

		bool fits = write_all(out, encoder), is_whole = !ferror(out);

		is_whole = fclose(out) == 0 && is_whole;
		if (fits && is_whole)
			return true;
		free(TAKE(timeline->letters));
		if (!is_whole)
			return false;
	}
	return true;
}

bool page_timeline_make(struct page_timeline *timeline, const struct rendering *rendering)
{
	const struct named_profile *named = rendering->named;
	uint32_t samples = profile_sample_count(rendering->profile);

	*timeline = (struct page_timeline){0};
	if (!named->stack_of_sample)
		return true;

	AUTO_FREE uint32_t *first_sample = calloc(named->stacks.count + 1, sizeof(*first_sample));
	AUTO_FREE uint32_t *next_sample = calloc(samples + 1, sizeof(*next_sample));
	/* The 0 after the last slot ends a run. */
	AUTO_FREE uint64_t *values = calloc(MOST_SLOTS + 1, sizeof(*values));
	AUTO_FREE uint32_t *used = calloc(MOST_SLOTS, sizeof(*used));

	if (!first_sample || !next_sample || !values || !used ||
	    !time_grid_init(&timeline->grid, rendering->profile))
		return false;
	for (size_t stack = 0; stack < named->stacks.count; stack++)
		first_sample[stack] = NO_SAMPLE;
	for (uint32_t sample = 0; sample < samples; sample++) {
		size_t stack = named->stack_of_sample[sample];

		if (stack == NO_STACK)
			continue;
		next_sample[sample] = first_sample[stack];
		first_sample[stack] = sample;
	}
	return encode(
		&(struct encoder){rendering, timeline, first_sample, next_sample, values, used});
}
