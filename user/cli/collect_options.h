/* The options that choose events, targets and stacks. */
#pragma once

#include "cli/options.h"
#include "collect/config.h"

struct collect_options {
	struct collect_config config;
	struct event_request request;
	uint64_t duration_ns;
	bool kernel_only, user_only, dwarf, verbose;
};

extern const struct option_spec event_option_specs[], target_option_specs[], stack_option_specs[];

/* Finds the events, checks that the options go together, and fills in the defaults. */
bool collect_options_finish(struct collect_options *options, struct error *err);
void collect_options_clear(struct collect_options *options);
