/* The options that say what to take from saved profiles, and the reading of them. */
#pragma once

#include "cli/options.h"
#include "cli/source_line_options.h"
#include "formats/reader.h"
#include "profile/filter.h"

struct input_options {
	event_names events;
	struct filter filter;
	struct source_options sources;
	struct line_finder *line_finder;
};

/* --event, --focus, --ignore */
extern const struct option_spec input_option_specs[];

/* Once the options are parsed. */
bool input_options_finish(struct input_options *options, const struct naming *naming,
			  struct error *err);
void input_options_clear(struct input_options *options);

/* What messages call the path: "-" is standard input. */
const char *input_path_name(const char *path);

/* Reads the profiles, and merges what the options choose from them. */
struct profile *inputs_read(const struct input_options *options, char *const *paths, size_t count,
			    struct error *err);
