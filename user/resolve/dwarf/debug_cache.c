#include "resolve/dwarf/debug_cache.h"

struct debug_cache_entry {
	char *key;
	struct debug_info *info;
	uint64_t last_round;
};

static size_t bytes_of(const struct debug_info *info)
{
	return info ? MAX(debug_info_bytes(info), DEBUG_CACHE_MIN_FILE_BYTES) : 0;
}

static struct debug_cache_entry take_out(struct debug_cache *cache, size_t index)
{
	struct debug_cache_entry *entries = cache->entries.items, entry = entries[index];

	memmove(entries + index, entries + index + 1,
		(--cache->entries.count - index) * sizeof(entry));
	return entry;
}

static void drop_oldest(struct debug_cache *cache)
{
	struct debug_cache_entry entry = take_out(cache, 0);

	cache->bytes -= bytes_of(entry.info);
	debug_info_free(entry.info);
	free(entry.key);
}

void debug_cache_clear(struct debug_cache *cache)
{
	while (cache->entries.count)
		drop_oldest(cache);
	VEC_FREE(&cache->entries);
}

bool debug_cache_find(struct debug_cache *cache, const char *key, struct debug_info **info)
{
	for (size_t i = cache->entries.count; i-- > 0;) {
		if (!equals(cache->entries.items[i].key, key))
			continue;

		struct debug_cache_entry entry = take_out(cache, i);

		entry.last_round = cache->round;
		cache->entries.items[cache->entries.count++] = entry;
		*info = entry.info;
		return true;
	}
	return false;
}

bool debug_cache_add(struct debug_cache *cache, const char *key, struct debug_info *info)
{
	struct debug_cache_entry entry = {strdup(key), info, cache->round};

	if (!entry.key || !VEC_PUSH(&cache->entries, entry)) {
		debug_info_free(info);
		free(entry.key);
		return false;
	}
	cache->bytes += bytes_of(info);
	while (cache->entries.count > DEBUG_CACHE_MAX_ENTRIES ||
	       (cache->entries.count > 1 && cache->bytes > DEBUG_CACHE_MAX_BYTES))
		drop_oldest(cache);
	return true;
}

void debug_cache_end_round(struct debug_cache *cache)
{
	while (cache->entries.count &&
	       cache->round - cache->entries.items[0].last_round >= DEBUG_CACHE_MAX_IDLE_ROUNDS)
		drop_oldest(cache);
	cache->round++;
}
