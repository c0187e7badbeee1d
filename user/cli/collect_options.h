/* The options that choose events, targets and stacks. */
#pragma once

#include "cli/options.h"
#include "events/events.h"
#include "session/session.h"

struct collect_options {
	struct collect_config config;
	struct event_request request;
	uint64_t duration_ns;
	bool kernel_only, user_only, dwarf, verbose;
};

extern const struct option_spec event_option_specs[], target_option_specs[], stack_option_specs[];

/* clang-format off */
#define COLLECT_OPTION_GROUPS(options) \
	{"Events", event_option_specs, options}, \
	{"Targets (default: the whole machine)", target_option_specs, options}, \
	{"Stacks", stack_option_specs, options}
/* clang-format on */

/* Checks that the options go together, fills in the defaults, and starts a session with them. */
struct session *collect_options_start(struct collect_options *options, char **command,
				      const struct warnings *warnings, struct error *err);
/* After the session has been freed. */
void collect_options_clear(struct collect_options *options);
