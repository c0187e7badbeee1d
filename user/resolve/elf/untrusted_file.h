/*
 * Opens files whose paths other users control. Opening a device or a FIFO can block or act, so a
 * path is first only located, and then opened if it proves to be a regular file.
 */
#pragma once

#include <stdbool.h>

/*
 * An O_PATH descriptor, or -1. Neither ".." nor a symbolic link leads out of the folder `root`.
 * Before Linux 5.6 there are no such lookups, and this always fails.
 */
int untrusted_locate(int root, const char *path, bool follow_links);
/* Opens what was located for reading, if it is a regular file and not empty; or gives -1. */
int untrusted_reopen(int located);
/* Both steps. */
int untrusted_open(int root, const char *path, bool follow_links);
