/* The names of the types in a loaded BTF object, which hold BPF functions' full names. */
#pragma once

#include <stdint.h>

struct btf_names;

/* NULL if the kernel does not give it out, or if memory runs out. */
struct btf_names *btf_names_read(uint32_t btf_id);
void btf_names_free(struct btf_names *names);

/* The string at an offset that the kernel gave, such as a line's file name. */
const char *btf_names_string(const struct btf_names *names, uint32_t offset);
/* NULL if there is no such type. */
const char *btf_names_find(const struct btf_names *names, uint32_t type_id);
