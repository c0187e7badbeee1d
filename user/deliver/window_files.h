/* Writes each window of a run. A run without --interval is one window, with plain names. */
#pragma once

#include "cli/outputs.h"
#include "deliver/rotation.h"

struct window_files {
	struct output_options options;
	uint64_t interval_ns;
	uint64_t keep;
	bool only_named_files; /* no -o then means nothing, rather than standard output */

	VEC(struct rotation) rotations; /* one for each -o, then one for --stats */
	string_list paths; /* the last window's */
	const char *stats_path;
	struct profile *totals; /* for a --stats name without time fields */
};

/* --interval, --keep */
extern const struct option_spec interval_option_specs[];

/* Finds what is wrong with the names before any work is done. */
bool window_files_open(struct window_files *files, struct error *err);
void window_files_close(struct window_files *files);

bool window_files_write(struct window_files *files, const struct profile *profile,
			struct error *err);
