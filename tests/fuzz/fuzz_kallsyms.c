/* A copy of /proc/kallsyms. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	FUZZ_FILE file = fuzz_file_new(data, size);

	fuzz_resolver((struct kpr_options){.kallsyms = file.path});
	return 0;
}
