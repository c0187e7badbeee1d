/* See include/shared/code_generations.h. */
#pragma once

#include "shared/code_generations.h"

#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct code_generations);
} generations SEC(".maps");

static __always_inline struct code_generations *current_generations(void)
{
	__u32 zero = 0;

	return bpf_map_lookup_elem(&generations, &zero);
}
