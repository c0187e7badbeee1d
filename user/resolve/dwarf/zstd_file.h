/* libdw unpacks gzip and xz files itself, but is not always built with zstd. */
#pragma once

#include "util/basics.h"

#define ZSTD_FILE_MAX_BYTES (2 * GIB)

bool zstd_file_is_packed(int fd);
/* A descriptor of the contents, in memory; or -1. Reads `fd` from where it stands. */
int zstd_file_unpack(int fd);
