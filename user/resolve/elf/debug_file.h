/* Finds the symbols that were stripped from a file. */
#pragma once

#include "resolve/elf/elf_file.h"

#define DEBUG_FOLDER "/usr/lib/debug"
/* Only a file without a build ID is checked by its checksum, which means reading all of it. */
#define DEBUG_FILE_MAX_CHECKSUMMED GIB
#define MINI_DEBUG_INFO_MAX_SIZE (256 * MIB)

/*
 * The separate debug file of `elf`, which is at `path` inside the folder `root`; or -1. It is
 * looked for by build ID and by .gnu_debuglink, and must be of the same build.
 */
int debug_file_open(Elf *elf, int root, const char *path);

/* The ELF file that is compressed into .gnu_debugdata, for the caller to free; or NULL. */
char *mini_debug_info_read(Elf *elf, size_t *size);
