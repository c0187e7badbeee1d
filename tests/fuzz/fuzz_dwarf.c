/* The DWARF in a user's program. */
#include "fuzz.h"

#include "resolve/dwarf/debug_info.h"

#define PROBES 64

static size_t length_of(const char *text)
{
	return text ? strlen(text) : 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	FUZZ_FILE file = fuzz_file_new(data, size);
	AUTO(debug_info_free)
	struct debug_info *info =
		debug_info_open(dup(file.fd), &(struct debug_wanted){DEBUG_FILE_USER, ""});
	source_frames frames = {0};
	uint64_t start;

	if (!info)
		return 0;
	debug_info_function_start(info, "outer", 0, &start);
	for (uint64_t at = 0; at < PROBES; at++) {
		REQUIRE(debug_info_find(info, debug_info_text_address(info) + 3 * at, &frames));
		VEC_FOR_EACH(frame, &frames)
			REQUIRE(length_of(frame->function) + length_of(frame->directory) +
					length_of(frame->file) <=
				4 * debug_info_bytes(info));
	}
	VEC_FREE(&frames);
	return 0;
}
