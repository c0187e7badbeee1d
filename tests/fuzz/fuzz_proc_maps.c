/* A line of /proc/PID/maps. */
#include "fuzz.h"

#include "resolve/process/proc_maps.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *line = fuzz_text(data, size);
	struct reported_mapping mapping;

	REQUIRE(!proc_maps_parse_line(line, &mapping) ||
		(mapping.start < mapping.end && mapping.path >= line &&
		 mapping.path <= line + strlen(line)));
	return 0;
}
