/* The line programs in a .debug_line section, as they are searched for discarded code. */
#include "fuzz.h"

#include "resolve/dwarf/discarded_code.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct code_extent code = {0x1000, 0x100000};
	AUTO_FREE uint8_t *once = malloc(size);
	AUTO_FREE uint8_t *twice = malloc(size);

	for (int is_big_endian = 0; size && once && twice && is_big_endian < 2; is_big_endian++) {
		discarded_lines_move(memcpy(once, data, size), size, is_big_endian, code);
		discarded_lines_move(memcpy(twice, once, size), size, is_big_endian, code);
		REQUIRE(memcmp(once, twice, size) == 0);
	}
	return 0;
}
