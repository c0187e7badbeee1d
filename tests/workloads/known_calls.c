/* Makes system calls whose arguments and results the tests of --where and --weight know. */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#define ROUNDS 100
#define WATCHED_FD 9
#define OTHER_FD 8
#define SOURCE_FD 7
#define CLOSED_FD 99

static int open_as(int fd, const char *path, int flags)
{
	return dup2(open(path, flags), fd) == fd;
}

int main(void)
{
	static char bytes[ROUNDS];
	char path[] = "/no/such/file-0";
	/* The kernel ignores the upper half of an int argument, and so must a filter. */
	long dirty_fd = (long)1 << 40 | WATCHED_FD;

	if (!open_as(WATCHED_FD, "/dev/null", O_WRONLY) ||
	    !open_as(OTHER_FD, "/dev/null", O_WRONLY) ||
	    !open_as(SOURCE_FD, "/dev/zero", O_RDONLY)) {
		perror("known_calls");
		return 1;
	}
	for (long size = 1; size <= ROUNDS; size++) {
		syscall(SYS_write, size % 2 ? dirty_fd : WATCHED_FD, bytes, size);
		syscall(SYS_write, OTHER_FD, bytes, 3);
		syscall(SYS_readv, SOURCE_FD, &(struct iovec){bytes, 5}, 1);
		syscall(SYS_readv, CLOSED_FD, &(struct iovec){bytes, 5}, 1);
		path[strlen(path) - 1] = (char)('0' + size % 10);
		syscall(SYS_openat, AT_FDCWD, path, O_RDONLY);
	}
	/* An empty name, on a page that is not in memory until the kernel reads it. */
	syscall(SYS_chdir, mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
	return 0;
}
