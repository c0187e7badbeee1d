/* pidfd_open(2), for which glibc has no wrapper before 2.36. */
#pragma once

#include <sys/syscall.h>
#include <unistd.h>

static inline int process_fd(pid_t pid)
{
	return (int)syscall(SYS_pidfd_open, pid, 0);
}
