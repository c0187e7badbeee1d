/* A user's program: its symbols, debug link, MiniDebugInfo, instructions and CFI. */
#include "fuzz.h"

#include "resolve/process/binary.h"

#include <fcntl.h>

#define PROBES 64

static void step_from(struct binary *binary, uint64_t offset, const uint8_t *data, size_t size)
{
	struct stack_copy stack = {MIB, (const char *)data, size};
	struct frame_state frame = {.pc = offset};

	for (int i = 0; i < arch_native()->register_count; i++)
		frame_state_set(&frame, i, stack.address + size / 2);
	binary_step(binary, arch_native(), offset, &frame, &stack);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	FUZZ_FILE file = fuzz_file_new(data, size);
	/* Not a folder, so no debug file is ever found in it. */
	int root = open("/dev/null", O_PATH | O_CLOEXEC);
	AUTO(binary_free) struct binary *binary = binary_new(dup(file.fd), root, "/bin/input");

	for (uint64_t at = 0; binary && at < size; at += size / PROBES + 1) {
		uint64_t offset;
		const char *name = binary_function_at(binary, at, &offset);

		REQUIRE(!name || strlen(name));
		binary_unnamed_function_at(binary, at, &offset);
		binary_traits_at(binary, at);
		if (arch_native())
			step_from(binary, at, data, size);
	}
	return 0;
}
