/* Writes each window of a run. A run without --interval is one window, with plain names. */
#pragma once

#include "deliver/outputs.h"
#include "deliver/rotation.h"

struct window_files {
	struct output_options options;
	uint64_t interval_ns;
	uint64_t keep;
	const struct messages *messages;

	VEC(struct rotation) rotations; /* one for each -o, then one for --stats */
	struct output_options current; /* with the last window's names */
	struct profile *totals; /* for a --stats name without time fields */
	pipe_writes pipes;
};

/* Finds what is wrong with the names before any work is done. */
bool window_files_open(struct window_files *files, struct error *err);
void window_files_close(struct window_files *files);

bool window_files_write(struct window_files *files, const struct profile *profile,
			struct error *err);
/* After the last window: gives the readers of pipes a moment to take the rest. */
bool window_files_finish(struct window_files *files, struct error *err);
