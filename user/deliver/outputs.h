/* Writes a profile to the files and streams that were asked for. */
#pragma once

#include "deliver/pipes.h"
#include "profile/filter.h"
#include "profile/named.h"

struct output_options {
	string_list paths; /* none, or "-", means standard output */
	bool only_named_files; /* no path then means nothing */
	const char *format;
	const char *stats_path;
	struct naming naming; /* its `rows` apply to the text table alone */
	bool rows_are_on_screen; /* so no output needs to be a table */
	const struct filter *filter; /* that chose the stacks, or NULL */
};

struct delivery {
	const struct profile *profile;
	const struct profile *baseline; /* to compare it with, or NULL */
	/* Whose accounts go to --stats in place of its own, or NULL. */
	const struct profile *totals;
	/* Takes the writes to pipes, which then go on after the call. NULL waits for them. */
	pipe_writes *pipes;
	/* Told why a file could not be written, unless NULL. True asks for another attempt. */
	bool (*make_room)(void *context, const struct error *failure);
	void *context;
};

/* Finds an unknown format or an unwritable file before any work is done. Leaves nothing behind. */
bool outputs_check(const struct output_options *options, struct error *err);
/* The same, and refuses the outputs that cannot hold a comparison. */
bool outputs_check_comparison(const struct output_options *options, struct error *err);

/*
 * Writes the files, atomically, and then the streams. A failure does not stop the rest, and `err`
 * has the last one.
 */
bool outputs_write(const struct output_options *options, struct delivery delivery,
		   const struct messages *messages, struct error *err);
