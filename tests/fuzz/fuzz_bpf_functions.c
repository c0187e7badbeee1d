/* A snapshot's list of BPF functions. */
#include "fuzz.h"

#include "resolve/kernel/bpf_programs.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	FUZZ_FILE file = fuzz_file_new(data, size);
	code_segments segments = {0};
	struct error err = {0};
	uint64_t start;

	REQUIRE(bpf_functions_read(file.path, NULL, &segments, &err) || *err.message);
	VEC_FOR_EACH(each, &segments) {
		const struct code_segment *segment = *each;

		REQUIRE(segment->start.address <= segment->end.address);
		REQUIRE(!code_segment_find(segment, segment->end.address, &start));
	}
	code_segments_clear(&segments);
	return 0;
}
