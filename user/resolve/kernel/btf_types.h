/* Finds types in raw BTF by ID, in place. libbpf would copy it, and our library lacks libbpf. */
#pragma once

#include "util/scope.h"
#include "util/vec.h"

#include <linux/btf.h>
#include <stdint.h>

struct btf_types {
	const char *types, *strings;
	size_t strings_size;
	VEC(uint32_t) offsets; /* from type 1; 0 is void */
	bool is_whole; /* false if the types end early, at a kind that is newer than this code */
	char *owned;
};

/* Both give NULL if the BTF is damaged or withheld, or if memory runs out. `raw` must last. */
struct btf_types *btf_types_index(const void *raw, size_t size);
struct btf_types *btf_types_load(uint32_t btf_id);
void btf_types_free(struct btf_types *btf);
DEFINE_AUTO(struct btf_types *, btf_types_free)

/* The first two give NULL if there is no such type. */
const struct btf_type *btf_types_find(const struct btf_types *btf, size_t id);
const char *btf_types_name(const struct btf_types *btf, uint32_t id);
/* "" for an offset that is out of range. */
const char *btf_types_string(const struct btf_types *btf, uint32_t offset);
