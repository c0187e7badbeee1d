#include "util/intern.h"

#include "util/basics.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#define FIRST_CHUNK_SIZE KIB
#define LARGEST_CHUNK_SIZE (256 * KIB)

struct intern_slot {
	uint32_t hash;
	uint32_t id_plus_one;
};

/* Holds keys, each on an 8-byte boundary with its size in the four bytes before it. */
struct intern_chunk {
	struct intern_chunk *next;
	size_t used, size;
	_Alignas(8) char bytes[];
};

void intern_clear(struct intern *set)
{
	while (set->chunks) {
		struct intern_chunk *next = set->chunks->next;

		free(set->chunks);
		set->chunks = next;
	}
	free(set->slots);
	VEC_FREE(&set->keys);
	*set = (struct intern){0};
}

static uint32_t hash_of(const struct intern *set, const void *key, size_t size)
{
	return (uint32_t)XXH3_64bits_withSeed(key, size, set->seed);
}

/* The slot that holds the key, or the free one where it belongs. */
static struct intern_slot *slot_for(const struct intern *set, const void *key, size_t size,
				    uint32_t hash)
{
	for (size_t at = hash;; at++) {
		struct intern_slot *slot = &set->slots[at & (set->slot_count - 1)];
		uint32_t id = slot->id_plus_one - 1;

		if (!slot->id_plus_one)
			return slot;
		if (slot->hash == hash && intern_size(set, id) == size &&
		    (!size || memcmp(intern_key(set, id), key, size) == 0))
			return slot;
	}
}

static bool grow_slots(struct intern *set)
{
	size_t count = MAX(set->slot_count * 2, 16);
	struct intern_slot *slots = calloc(count, sizeof(*slots));

	if (!slots)
		return false;
	for (size_t i = 0; i < set->slot_count; i++) {
		size_t at = set->slots[i].hash;

		if (!set->slots[i].id_plus_one)
			continue;
		while (slots[at & (count - 1)].id_plus_one)
			at++;
		slots[at & (count - 1)] = set->slots[i];
	}
	/* A random seed, so that an untrusted file cannot make its keys collide. */
	if (!set->slots)
		set->seed = (uintptr_t)slots ^ clock_ns(CLOCK_MONOTONIC);
	free(set->slots);
	set->slots = slots;
	set->slot_count = count;
	return true;
}

static const char *store(struct intern *set, const void *key, uint32_t size)
{
	struct intern_chunk *chunk = set->chunks;
	size_t needed = roundup((size_t)size + 1 + sizeof(size), 8);

	if (!chunk || chunk->used + needed > chunk->size) {
		size_t usual = chunk ? MIN(chunk->size * 2, LARGEST_CHUNK_SIZE) : FIRST_CHUNK_SIZE;
		size_t room = MAX(usual, needed + 8);

		chunk = malloc(sizeof(*chunk) + room);
		if (!chunk)
			return NULL;
		*chunk = (struct intern_chunk){.next = set->chunks, .used = 8, .size = room};
		set->chunks = chunk;
	}
	char *copy = chunk->bytes + chunk->used;

	memcpy(copy - sizeof(size), &size, sizeof(size));
	if (size)
		memcpy(copy, key, size);
	copy[size] = '\0';
	chunk->used += needed;
	return copy;
}

uint32_t intern_add(struct intern *set, const void *key, size_t size)
{
	if (size >= UINT32_MAX || set->keys.count >= INT32_MAX)
		return INTERN_NONE;
	if (set->keys.count * 4 >= set->slot_count * 3 && !grow_slots(set))
		return INTERN_NONE;

	uint32_t hash = hash_of(set, key, size);
	struct intern_slot *slot = slot_for(set, key, size, hash);

	if (!slot->id_plus_one) {
		const char *copy = store(set, key, (uint32_t)size);

		if (!copy || !VEC_PUSH(&set->keys, copy))
			return INTERN_NONE;
		*slot = (struct intern_slot){hash, intern_count(set)};
	}
	return slot->id_plus_one - 1;
}

uint32_t intern_find(const struct intern *set, const void *key, size_t size)
{
	if (!set->slots)
		return INTERN_NONE;
	return slot_for(set, key, size, hash_of(set, key, size))->id_plus_one - 1;
}

void intern_overwrite(struct intern *set, uint32_t id, const void *key)
{
	memcpy((char *)set->keys.items[id], key, intern_size(set, id));
}
