/*
 * The few kernel structs that CO-RE needs, cut out of the kernel's BTF. Given the whole, libbpf
 * holds two copies of it, which would be most of our peak memory and a quarter of our start.
 */
#pragma once

#include <bpf/btf.h>

/*
 * The structs of these names in raw BTF, with all that they hold by value. Pointers lose their
 * targets. NULL if the BTF has something that this does not know, or memory runs out.
 */
struct btf *btf_excerpt(const void *raw, size_t size, const char *const *names, size_t name_count);
