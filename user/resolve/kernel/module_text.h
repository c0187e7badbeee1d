/* Bounds each module's text by its own symbols, since base and size do not. */
#pragma once

#include "resolve/kernel/code_segment.h"
#include "resolve/kernel/kallsyms.h"
#include "resolve/kernel/modules.h"

struct module_sources {
	const struct kallsyms *kallsyms;
	const module_listing *listing;
	const char *root; /* of sys/module; or NULL */
	const struct function_sizer *sizer; /* or NULL */
	bool parts_adjoin; /* the kernel is older than 6.4 */
};

bool module_text_add(const struct module_sources *sources, code_segments *segments,
		     struct error *err);
