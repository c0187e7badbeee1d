/* The options that say what to take from saved profiles and from debug files. */
#pragma once

#include "cli/output_options.h"
#include "formats/saved_profiles.h"

extern const struct option_spec line_option_specs[]; /* struct line_options */

/* A subcommand that reads saved profiles, and writes them out again. */
struct saved_command {
	const char *name, *usage, *examples;
	const struct option_spec *output_specs;
	bool (*run)(const struct saved_options *inputs, const struct output_options *outputs,
		    char *const *paths, int count, struct error *err);
};

int saved_command_main(const struct saved_command *command, int argc, char **argv);
