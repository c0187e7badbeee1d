/* Whole small files: sysctls, sysfs attributes, secrets. */
#pragma once

#include "util/error.h"

#include <stddef.h>

/* The contents with a NUL after them, for the caller to free. `size` may be NULL. */
char *file_read(const char *path, size_t limit, size_t *size, struct error *err);
char *file_read_at(int folder, const char *path, size_t limit, size_t *size, struct error *err);
/* The decimal number that the file starts with, or `fallback`. */
long file_read_number(const char *path, long fallback);
