/* A Go program's table of functions, with the relocations and the module that lead to it. */
#include "fuzz.h"

#include "resolve/go/go_code.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	FUZZ_FILE file = fuzz_file_new(data, size);
	AUTO(elf_end) Elf *elf = elf_file_from_fd(file.fd);
	AUTO_CLEAR(function_table_clear) struct function_table names = {0};
	AUTO_CLEAR(go_code_clear) struct go_code code = {0};

	if (!elf)
		return 0;
	REQUIRE(go_code_read(&code, elf, &names));
	VEC_FOR_EACH(function, &names.functions) {
		struct go_site site = go_code_site(&code, function->start + function->size / 2);
		struct stack_copy stack = {MIB, (const char *)data, size};
		struct frame_state frame = {0};

		REQUIRE(function->size && *function_name(&names, function));
		if (!arch_native())
			continue;
		frame_state_set(&frame, arch_native()->stack_pointer, stack.address);
		go_step(arch_native(), site, &frame, &stack);
	}
	return 0;
}
