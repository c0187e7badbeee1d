/* The headers of /proc/kcore, alone and beside a kallsyms. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	FUZZ_FILE file = fuzz_file_new(data, size);
	FUZZ_FILE kallsyms = fuzz_file_new(fuzz_kallsyms, strlen(fuzz_kallsyms));

	fuzz_resolver((struct kpr_options){.kcore = file.path});
	fuzz_resolver((struct kpr_options){.kallsyms = kallsyms.path, .kcore = file.path});
	return 0;
}
