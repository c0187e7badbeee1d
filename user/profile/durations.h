/* How long the hits of a timed event took: their sum, their extremes and a histogram. */
#pragma once

#include "shared/duration_buckets.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* All zeroes has no hits. */
struct durations {
	uint64_t total_ns, shortest_ns, longest_ns;
	/* Hits by bucket, for `count` buckets from number `first`. The others have none. */
	uint64_t *buckets;
	uint32_t first, count;
};

/* False means out of memory. `more` may be NULL. */
bool durations_add(struct durations *sum, const struct durations *more);
void durations_clear(struct durations *durations);
/* An array, with what its items hold. */
void durations_free(struct durations *array, size_t count);

/* In the order in which tables show them. */
enum duration_figure {
	FIGURE_MEAN,
	FIGURE_P50,
	FIGURE_P99,
	FIGURE_MAX,
	DURATION_FIGURES,
};

struct duration_summary {
	uint64_t hits;
	uint64_t ns[DURATION_FIGURES]; /* 0 without hits */
};

struct duration_summary durations_summarise(const struct durations *durations);

struct duration_text {
	char text[sizeof("18446744074 s")];
};

/* Three digits, in the unit that suits them: "840 ns", "12.5 ms". */
struct duration_text duration_scaled(uint64_t ns);
