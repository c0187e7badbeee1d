/* Reads saved profiles from their paths, and merges what was asked for into one. */
#pragma once

#include "formats/format.h"
#include "profile/filter.h"
#include "profile/source_lines.h"

struct saved_options {
	struct read_options reading;
	bool needs_hits;
	struct filter filter;
	struct line_options lines;
	struct line_finder *line_finder; /* opened from `lines` */
};

/* What messages call the path: "-" is standard input. */
const char *saved_profile_name(const char *path);

struct profile *saved_profiles_read(const struct saved_options *options, char *const *paths,
				    size_t count, struct error *err);
