/* Keeps debug files open from one profile to the next, and remembers those that were not found. */
#pragma once

#include "resolve/dwarf/debug_info.h"

/* Past this, the least recently used are closed. */
#define DEBUG_CACHE_MAX_BYTES (2 * GIB)
/* What an open file counts as at least, which limits descriptors too. */
#define DEBUG_CACHE_MIN_FILE_BYTES (8 * MIB)
#define DEBUG_CACHE_MAX_ENTRIES 4096
/* An entry that this many profiles in a row have not needed is dropped. */
#define DEBUG_CACHE_MAX_IDLE_ROUNDS 16

/* All zeroes is an empty cache. */
struct debug_cache {
	VEC(struct debug_cache_entry) entries; /* the least recently used first */
	size_t bytes;
	uint64_t round;
};

void debug_cache_clear(struct debug_cache *cache);

/* `*info` is NULL for a file that was not found, and is otherwise valid until the next change. */
bool debug_cache_find(struct debug_cache *cache, const char *key, struct debug_info **info);
/* Takes `info`, which may be NULL, even when it fails for want of memory. */
bool debug_cache_add(struct debug_cache *cache, const char *key, struct debug_info *info);
void debug_cache_end_round(struct debug_cache *cache);
