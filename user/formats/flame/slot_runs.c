#include "formats/flame/slot_runs.h"

#include "formats/flame/letters.h"
#include "util/basics.h"

/* With more than one slot in so many in use, a scan orders them faster than a sort. */
#define DENSE_FROM 64

static void add_run(struct slot_runs *sums, const struct cell_run *run)
{
	uint64_t value = sums->by_hits ? run->hits : run->weight;

	for (uint32_t done = 0; value && done < run->count && sums->steps_left;) {
		struct slot_cells place = time_grid_place(sums->grid, run->first + done);
		uint32_t count = MIN(place.count, run->count - done);
		uint64_t *sum = &sums->values[place.slot], more;

		if (!*sum)
			sums->used[sums->used_count++] = place.slot;
		*sum = __builtin_mul_overflow(value, count, &more) ? UINT64_MAX
								   : add_saturating(*sum, more);
		sums->steps_left -= done > 0;
		done += count;
	}
}

void slot_runs_add(struct slot_runs *sums, const struct cells *cells)
{
	FOR_EACH_RUN(run, cells)
		add_run(sums, run);
}

static int earliest_first(const void *left, const void *right)
{
	return COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

static void sort_used(struct slot_runs *sums)
{
	if (sums->used_count <= time_grid_slots(sums->grid) / DENSE_FROM) {
		qsort(sums->used, sums->used_count, sizeof(*sums->used), earliest_first);
		return;
	}
	for (uint32_t slot = 0, found = 0; found < sums->used_count; slot++)
		if (sums->values[slot])
			sums->used[found++] = slot;
}

/* How many slots the run has that starts at this place in `used`. */
static uint32_t run_length(const struct slot_runs *sums, uint32_t place)
{
	const uint64_t *values = &sums->values[sums->used[place]];
	uint32_t length = 1;

	while (values[length] == values[0])
		length++;
	return length;
}

struct runs_size slot_runs_write(struct slot_runs *sums, bool is_coarse, FILE *out)
{
	struct runs_size size = {0};

	if (sums->used_count)
		sort_used(sums);
	for (uint32_t i = 0; i < sums->used_count; i += run_length(sums, i))
		size.runs++;
	size.letters = write_letters(out, 2 * size.runs + is_coarse);
	for (uint32_t i = 0, end = 0, length; i < sums->used_count; i += length) {
		uint32_t slot = sums->used[i];
		uint64_t value = MIN(sums->values[slot], INT64_MAX);

		length = run_length(sums, i);
		size.letters += write_letters(out, 2 * (slot - end) + (value > 1 || length > 1));
		if (value > 1 || length > 1)
			size.letters += write_letters(out, 2 * value + (length > 1));
		if (length > 1)
			size.letters += write_letters(out, length);
		memset(&sums->values[slot], 0, length * sizeof(*sums->values));
		end = slot + length;
	}
	sums->used_count = 0;
	return size;
}
