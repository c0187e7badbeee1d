/* Bounds the BPF functions, trampolines and probe pages that kallsyms lists without lengths. */
#pragma once

#include "resolve/kernel/code_segment.h"
#include "resolve/kernel/kallsyms.h"

struct generated_sources {
	const struct kallsyms *kallsyms;
	uint64_t page_size;
	const struct function_sizer *sizer; /* or NULL */
};

/* Leaves out the functions that `segments` holds already, with their true lengths. */
bool generated_code_add(const struct generated_sources *sources, code_segments *segments,
			struct error *err);

/* The owner that kallsyms shows for generated code of this name. */
const char *generated_code_owner(const char *name);
