/* Works out, for --timeline, which of a window's cells each raw sample's values belong in. */
#pragma once

#include "collect/raw_sample.h"
#include "profile/profile.h"

/* Times are CLOCK_MONOTONIC. All zeroes is a run without a timeline. */
struct hit_times {
	/* Until a window ends, its cells count from the run's start, or from one or two days ago.
	 */
	uint64_t zero_ns;
	uint64_t window_start_ns;
	/* When the hits that are being added can have happened. */
	uint64_t drain_from_ns, drain_until_ns;
	struct cells cells; /* of the sample at hand */
};

/* False means out of memory. */
bool hit_times_begin_window(struct hit_times *times, struct profile *profile, uint64_t start_ns);
/* After each drain, to keep within the limit on memory. */
bool hit_times_limit(const struct hit_times *times, struct profile *profile, uint64_t now_ns,
		     size_t most_bytes);
/* Once the profile has its origin. */
bool hit_times_end_window(const struct hit_times *times, struct profile *profile);

/* For a profile that has a window. */
uint32_t hit_times_cell(const struct hit_times *times, const struct profile *profile,
			uint64_t time_ns);

/*
 * Gives `values`, which are what became of `raw`'s, their cells. These last until the next call.
 * With `is_time`, the raw weight is nanoseconds that led up to each hit. What has no time of its
 * own, such as a loss, is spread over the drain. The result is how many hits that was.
 */
uint64_t hit_times_place(struct hit_times *times, struct profile *profile,
			 const struct raw_sample *raw, bool is_time, struct sample_values *values);
