/* Reads tracefs whether or not it is mounted, and never changes the mount table. */
#pragma once

#include "util/error.h"

/* A descriptor of its root folder, or -1 and an error that ends with the way out. */
int tracefs_open(struct error *err);

/* The whole of a file below `root`, for the caller to free. */
char *tracefs_read(int root, const char *path, struct error *err);
