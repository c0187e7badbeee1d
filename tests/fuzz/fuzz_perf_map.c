/* A JIT's perf-PID.map, which must read the same however it is cut into pieces. */
#include "fuzz.h"

#include "resolve/process/perf_map.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(perf_map_free) struct perf_map *whole = perf_map_new();
	AUTO(perf_map_free) struct perf_map *pieces = perf_map_new();
	AUTO_FREE char *text = fuzz_text(data, size);

	REQUIRE(whole && pieces);
	perf_map_feed(whole, (const char *)data, size);
	for (size_t at = 0, length; at < size; at += length) {
		length = MIN(size - at, data[at] + 1u);
		perf_map_feed(pieces, (const char *)data + at, length);
	}
	for (char *rest = text; rest;) {
		uint64_t address = strtoull(strsep(&rest, "\n"), NULL, 16) + 1, offset,
			 other_offset;
		const char *name = perf_map_find(whole, address, &offset);
		const char *other = perf_map_find(pieces, address, &other_offset);

		REQUIRE(name ? other && equals(name, other) && offset == other_offset : !other);
	}
	return 0;
}
