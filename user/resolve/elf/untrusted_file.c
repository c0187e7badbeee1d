#include "resolve/elf/untrusted_file.h"

#include "util/scope.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>

/* A lookup through ".." gives up whenever anything on the machine is renamed meanwhile. */
#define LOOKUP_ATTEMPTS 8

int untrusted_locate(int root, const char *path, bool follow_links)
{
	struct open_how how = {
		.flags = O_PATH | O_CLOEXEC,
		.resolve = RESOLVE_IN_ROOT |
			   (follow_links ? RESOLVE_NO_MAGICLINKS : RESOLVE_NO_SYMLINKS),
	};

	for (int attempt = 0; attempt < LOOKUP_ATTEMPTS; attempt++) {
		int fd = (int)syscall(SYS_openat2, root, path, &how, sizeof(how));

		if (fd >= 0 || errno != EAGAIN)
			return fd;
	}
	return -1;
}

int untrusted_reopen(int located)
{
	struct stat status;
	char path[32];

	/* The files of /proc, some of which block or consume what they give, claim to be empty. */
	if (located < 0 || fstat(located, &status) || !S_ISREG(status.st_mode) || !status.st_size)
		return -1;
	snprintf(path, sizeof(path), "/proc/self/fd/%d", located);
	/* Without O_NONBLOCK, the holder of a lease could keep us waiting. */
	return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

int untrusted_open(int root, const char *path, bool follow_links)
{
	AUTO_CLOSE int located = untrusted_locate(root, path, follow_links);

	return untrusted_reopen(located);
}
