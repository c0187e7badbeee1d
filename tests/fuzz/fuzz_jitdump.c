/* A JIT's jit-PID.dump, which must read the same however little of it has been written so far. */
#include "fuzz.h"

#include "resolve/process/jitdump.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct jitdump whole = {.now_ns = NS_PER_SECOND}, growing = whole;
	uint64_t taken = jitdump_parse(&whole, (const char *)data, size), at = 0;

	for (size_t end = 0; end < size;) {
		end = MIN(size, end + data[end] + 1);
		if (at < end)
			at += jitdump_parse(&growing, (const char *)data + at, end - at);
	}
	REQUIRE(at == taken && growing.latest_ns == whole.latest_ns);
	for (size_t i = 0; i + 2 * sizeof(uint64_t) <= MIN(size, 4 * KIB); i += sizeof(uint32_t)) {
		uint64_t address, first = data[i] * whole.latest_ns / UINT8_MAX;

		memcpy(&address, data + i, sizeof(address));

		struct jit_match a = jit_code_find(&whole.code, address, first, whole.latest_ns);
		struct jit_match b = jit_code_find(&growing.code, address, first, whole.latest_ns);

		REQUIRE(a.name ? *a.name && b.name && equals(a.name, b.name) : !b.name);
	}
	jit_code_clear(&whole.code);
	jit_code_clear(&growing.code);
	return 0;
}
