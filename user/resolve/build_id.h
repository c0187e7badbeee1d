/* GNU build IDs, as lower-case hex. The empty string means that there is none. */
#pragma once

#include <libelf.h>
#include <stddef.h>

#define BUILD_ID_MAX_BYTES 64

struct build_id {
	char hex[2 * BUILD_ID_MAX_BYTES + 1];
};

struct build_id build_id_of_bytes(const unsigned char *bytes, size_t size);
/* From a file of bare ELF notes in either byte order, such as /sys/kernel/notes. */
struct build_id build_id_of_notes_file(const char *path);
struct build_id build_id_of_elf(Elf *elf);
