/* A vmlinux's symbols, and the notes that hold a build ID. */
#include "fuzz.h"

#include "resolve/build_id.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	FUZZ_FILE file = fuzz_file_new(data, size);
	FUZZ_FILE kallsyms = fuzz_file_new(fuzz_kallsyms, strlen(fuzz_kallsyms));

	fuzz_resolver((struct kpr_options){
		.vmlinux = file.path, .anchor_name = "_stext", .anchor_address = 16 * MIB});
	fuzz_resolver((struct kpr_options){.kallsyms = kallsyms.path, .vmlinux = file.path});

	struct build_id id = build_id_of_notes_file(file.path);

	REQUIRE(!id.hex[strspn(id.hex, "0123456789abcdef")]);
	return 0;
}
