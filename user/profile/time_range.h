/* The times that people give to --from and --to, and the range that they make in a profile. */
#pragma once

#include "profile/timeline.h"
#include "util/error.h"

enum moment_kind {
	MOMENT_NONE,
	MOMENT_SINCE_START,
	MOMENT_UNIX,
	MOMENT_OF_DAY, /* its date is the profile's */
};

struct moment {
	enum moment_kind kind;
	uint64_t ns;
	bool has_zone; /* otherwise a time of day is local */
	int seconds_east;
};

/* All zeroes is the whole profile. */
struct time_range {
	struct moment from, to;
};

static inline bool time_range_is_whole(const struct time_range *range)
{
	return !range->from.kind && !range->to.kind;
}

/* "2026-03-01 14:05:30.5 UTC", from which parts may be missing; or "@" and Unix seconds. */
bool moment_parse_date(const char *text, struct moment *moment);

/* For profiles that were recorded in this span. It fails if they have none of the range. */
bool time_range_resolve(const struct time_range *range, struct unix_span recorded,
			struct unix_span *span, const struct warnings *warnings, struct error *err);

struct span_text {
	char text[160];
};

/* "1.00 s to 2.00 s", and then the same in local time. */
struct span_text span_describe(struct unix_span span, uint64_t zero_unix_ns);
