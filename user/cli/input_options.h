/* The options that say what to take from saved profiles and from debug files. */
#pragma once

#include "cli/options.h"
#include "formats/saved_profiles.h"

extern const struct option_spec input_option_specs[]; /* struct saved_options */
extern const struct option_spec line_option_specs[]; /* struct line_options */

/* Once the options are parsed. */
bool input_options_finish(struct saved_options *options, const struct naming *naming,
			  struct error *err);
void input_options_clear(struct saved_options *options);
