/* See include/shared/code_generations.h. */
#pragma once

#include "core/environment.h"
#include "shared/code_generations.h"

MAPPED_ARRAY(generations, struct code_generations, 1);

static __always_inline struct code_generations *current_generations(void)
{
	__u32 zero = 0;

	return bpf_map_lookup_elem(&generations, &zero);
}
