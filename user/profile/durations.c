#include "profile/durations.h"

#include "util/basics.h"

#include <stdio.h>
#include <stdlib.h>

static bool widen(struct durations *durations, uint32_t first, uint32_t end)
{
	uint64_t *buckets = calloc(end - first, sizeof(*buckets));

	if (!buckets)
		return false;
	for (uint32_t i = 0; durations->buckets && i < durations->count; i++)
		buckets[durations->first - first + i] = durations->buckets[i];
	free(durations->buckets);
	durations->buckets = buckets;
	durations->first = first;
	durations->count = end - first;
	return true;
}

bool durations_add(struct durations *sum, const struct durations *more)
{
	if (!more || !more->count)
		return true;
	if (!sum->count)
		*sum = (struct durations){.shortest_ns = UINT64_MAX, .first = more->first};

	uint32_t first = MIN(sum->first, more->first);
	uint32_t end = MAX(sum->first + sum->count, more->first + more->count);

	if ((!sum->buckets || end - first > sum->count) && !widen(sum, first, end))
		return false;
	for (uint32_t i = 0; i < more->count; i++) {
		uint64_t *bucket = &sum->buckets[more->first - first + i];

		*bucket = add_saturating(*bucket, more->buckets[i]);
	}
	sum->total_ns = add_saturating(sum->total_ns, more->total_ns);
	sum->shortest_ns = MIN(sum->shortest_ns, more->shortest_ns);
	sum->longest_ns = MAX(sum->longest_ns, more->longest_ns);
	return true;
}

void durations_clear(struct durations *durations)
{
	free(durations->buckets);
	*durations = (struct durations){0};
}

void durations_free(struct durations *array, size_t count)
{
	for (size_t i = 0; array && i < count; i++)
		durations_clear(&array[i]);
	free(array);
}

/* The length of hit number `rank`, from 1, as if each bucket's hits were evenly spread. */
static uint64_t length_of_rank(const struct durations *durations, uint64_t rank, uint64_t hits)
{
	uint32_t i = 0;

	if (rank == 1 || rank == hits)
		return rank == hits ? durations->longest_ns : durations->shortest_ns;
	for (; rank > durations->buckets[i]; i++)
		rank -= durations->buckets[i];

	uint32_t bucket = durations->first + i;
	uint64_t end =
		bucket < DURATION_BUCKETS - 1 ? duration_bucket_start(bucket + 1) : UINT64_MAX;
	uint64_t high = MIN(end, durations->longest_ns);
	uint64_t low = MIN(MAX(duration_bucket_start(bucket), durations->shortest_ns), high);
	double share = ((double)rank - 0.5) / (double)durations->buckets[i];

	/* A stored `longest_ns` can be too large to come back from a double. */
	return low + (uint64_t)((double)MIN(high - low, INT64_MAX) * share);
}

struct duration_summary durations_summarise(const struct durations *durations)
{
	uint64_t hits = 0;

	for (uint32_t i = 0; i < durations->count; i++)
		hits = add_saturating(hits, durations->buckets[i]);
	if (!hits)
		return (struct duration_summary){0};
	return (struct duration_summary){
		hits,
		{[FIGURE_MEAN] = durations->total_ns / hits,
		 [FIGURE_P50] = length_of_rank(durations, hits - hits / 2, hits),
		 [FIGURE_P99] = length_of_rank(durations, hits - hits / 100, hits),
		 [FIGURE_MAX] = durations->longest_ns}};
}

struct duration_text duration_scaled(uint64_t ns)
{
	static const char *const units[] = {"ns", "us", "ms", "s"};
	struct duration_text result;
	double value = (double)ns;
	size_t unit = 0;

	for (; value >= 999.5 && unit + 1 < ARRAY_SIZE(units); unit++)
		value /= 1000;
	snprintf(result.text, sizeof(result.text), "%.*f %s",
		 unit ? (value < 99.95) + (value < 9.995) : 0, value, units[unit]);
	return result;
}
