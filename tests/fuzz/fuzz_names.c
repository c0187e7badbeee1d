/* A symbol, on its way to the screen. */
#include "fuzz.h"

#include "resolve/elf/demangle.h"
#include "util/text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *name = fuzz_text(data, size);
	char buffer[DEMANGLED_SIZE];

	REQUIRE(demangle(name, buffer) == name || strlen(buffer) < sizeof(buffer));
	text_make_printable(name);
	for (const char *next = name; *next; next++)
		REQUIRE((unsigned char)*next >= ' ');
	return 0;
}
