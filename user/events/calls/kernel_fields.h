/* Compiles --where, --weight and --split FIELD once for all the kernel functions of an event. */
#pragma once

#include "events/calls/prototypes.h"
#include "events/kind.h"

/* All zeroes is that of a function whose fields are not read. */
struct function_use {
	bool is_left_out;
	bool ret_is_signed;
	uint8_t ret_unused_bits;
};

/*
 * Fills in a use for each target. Of several, those that lack a field, or have it elsewhere than
 * the first, are left out with a warning. NULL sets the search's error.
 */
struct event_fields *kernel_fields_compile(const struct event_search *search, const char *spec,
					   const struct kprobe_targets *targets,
					   struct function_use *uses);
