/* A user's program: its symbols, debug link, MiniDebugInfo, PLT, instructions and both CFIs. */
#include "fuzz.h"

#include "resolve/elf/usdt_notes.h"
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

static void read_probes(int fd)
{
	AUTO(elf_end) Elf *elf = elf_file_from_fd(fd);
	AUTO_VEC usdt_notes notes = {0};

	REQUIRE(!elf || usdt_notes_read(elf, &notes));
	VEC_FOR_EACH(note, &notes) {
		REQUIRE(strlen(note->provider) + strlen(note->name) < ELF_MAX_SECTION_SIZE);
		for (size_t i = 0; i < 3; i++)
			REQUIRE(abs(usdt_argument_size(note, i)) <= 8);
	}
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
	read_probes(file.fd);
	return 0;
}
