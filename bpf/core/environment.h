/* What every BPF object here starts from. */
#pragma once

#include <linux/bpf.h>
#include <stdbool.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#define ARRAY_MAP(name, element, length, map_type, flags) \
	struct { \
		__uint(type, map_type); \
		__uint(map_flags, flags); \
		__uint(max_entries, length); \
		__type(key, __u32); \
		__type(value, element); \
	} name SEC(".maps")

/* Each takes the map's name, the type of an element, and the length. */
#define PLAIN_ARRAY(...) ARRAY_MAP(__VA_ARGS__, BPF_MAP_TYPE_ARRAY, 0)
#define MAPPED_ARRAY(...) ARRAY_MAP(__VA_ARGS__, BPF_MAP_TYPE_ARRAY, BPF_F_MMAPABLE)
#define PERCPU_ARRAY(...) ARRAY_MAP(__VA_ARGS__, BPF_MAP_TYPE_PERCPU_ARRAY, 0)
#define SIZED_BY_USERSPACE 0

/* The stack helpers are for GPL-compatible programs only. */
char LICENSE[] SEC("license") = "Dual BSD/GPL";

/*
 * Every use of a type from vmlinux-h/ must be behind this. Without BTF its relocation is poisoned,
 * and the object loads only because the verifier never reaches it.
 */
const volatile bool kernel_has_btf = false;
