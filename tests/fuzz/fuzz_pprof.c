/* A pprof file, gzipped or not. It differs from fuzz_folded.c in its seeds. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	fuzz_profile(data, size);
	return 0;
}
