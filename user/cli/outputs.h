/* The options that say where a profile goes and in what form, and the writing of it. */
#pragma once

#include "cli/options.h"
#include "profile/named.h"

struct output_options {
	string_list paths; /* none, or "-", means standard output */
	const char *format;
	const char *stats_path;
	struct naming naming;
};

/* -o, --format, --stats, -a, --show-module, --show-offset, --show-lines */
extern const struct option_spec output_option_specs[];
/* The same without --stats and pprof, which describe one profile. */
extern const struct option_spec comparison_option_specs[];

/* Finds an unknown format or an unwritable file before any work is done. Leaves nothing behind. */
bool outputs_check(const struct output_options *options, struct error *err);
/* The same, and refuses the outputs that cannot hold a comparison. */
bool outputs_check_comparison(const struct output_options *options, struct error *err);

/*
 * Writes each output, files atomically; one that fails does not stop the others, and `err` names
 * it. With a `baseline`, writes the comparison.
 */
bool outputs_write(const struct output_options *options, const struct profile *profile,
		   const struct profile *baseline, struct error *err);
