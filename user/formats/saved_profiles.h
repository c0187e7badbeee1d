/* Reads saved profiles from their paths, and merges what was asked for into one. */
#pragma once

#include "formats/format.h"
#include "profile/filter.h"
#include "profile/halves.h"
#include "profile/source_lines.h"
#include "profile/time_range.h"

struct saved_options {
	struct read_options reading;
	bool needs_hits, is_absolute;
	enum row_kind rows;
	enum stack_half half;
	struct filter filter;
	struct time_range range;
	struct line_options lines;
	struct line_finder *line_finder; /* opened from `lines` */
};

/* "-" is standard input. */
struct profile *saved_profiles_read(const struct saved_options *options, char *const *paths,
				    size_t count, struct error *err);
/* Two profiles to compare. The caller frees both, whatever the result. */
bool saved_profiles_read_pair(const struct saved_options *options, char *const paths[2],
			      struct profile **before, struct profile **after, struct error *err);
