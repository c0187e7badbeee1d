/*
 * Gives each distinct run of bytes a number, counting from 0. With an array indexed by that number,
 * it is also the project's hash map. All zeroes is an empty set.
 */
#pragma once

#include "util/vec.h"

#include <stdint.h>

#define INTERN_NONE UINT32_MAX

struct intern {
	VEC(const char *) keys;
	struct intern_slot *slots;
	size_t slot_count;
	struct intern_chunk *chunks;
	uint64_t seed;
};

void intern_clear(struct intern *set);

/* INTERN_NONE means out of memory. A new key gets the number intern_count() had. */
uint32_t intern_add(struct intern *set, const void *key, size_t size);
uint32_t intern_find(const struct intern *set, const void *key, size_t size);

/* Changes a key to another of its size. It keeps its number, but may not be found any more. */
void intern_overwrite(struct intern *set, uint32_t id, const void *key);

static inline uint32_t intern_count(const struct intern *set)
{
	return (uint32_t)set->keys.count;
}

/* The stored copy: 8-byte aligned, followed by a NUL, and in place until intern_clear(). */
static inline const void *intern_key(const struct intern *set, uint32_t id)
{
	return set->keys.items[id];
}

static inline size_t intern_size(const struct intern *set, uint32_t id)
{
	return ((const uint32_t *)intern_key(set, id))[-1];
}
