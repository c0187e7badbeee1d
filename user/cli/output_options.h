/* The options that say where a profile goes, and in what form. */
#pragma once

#include "cli/options.h"
#include "deliver/push/push.h"
#include "deliver/window_files.h"

/* These fill a struct output_options. A comparison has no --stats and no pprof. */
extern const struct option_spec output_option_specs[], comparison_option_specs[],
	naming_option_specs[];
extern const struct option_spec interval_option_specs[]; /* struct window_files */
extern const struct option_spec push_option_specs[]; /* struct push_options */
