/* Opens a process's files in /proc that take its mmap_lock, which a hung thread may hold for ever.
 */
#pragma once

#include <sys/types.h>

/*
 * Both give a descriptor, or -1 with errno set. ETIMEDOUT comes after a second, or at once while an
 * earlier call about `pid` is still blocked. For one thread only.
 */
int patient_locate(pid_t pid, const char *path); /* as O_PATH does */
int patient_copy(pid_t pid, const char *path); /* of the contents, in memory */
