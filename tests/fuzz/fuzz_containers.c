/* An entry of a node's list of containers, and after a newline a cgroup's path. */
#include "fuzz.h"

#include "track/containers.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = fuzz_text(data, size);
	AUTO_CLEAR(container_names_clear) struct container_names names = {.is_fresh = true};
	char *path = text, name[CONTAINER_NAME_SIZE];

	container_names_add(&names, strsep(&path, "\n"));
	if (path && container_name(&names, path, name))
		REQUIRE(names.name_of_id.count || strstr(path, name));
	return 0;
}
