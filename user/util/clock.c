#include "util/basics.h"
#include "util/scope.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>

#define INITIAL_TIME_NAMESPACE_INODE 0xEFFFFFFAU

/* Wraps around if it is negative. */
static uint64_t namespace_offset_ns;

uint64_t clock_offset_ns(const char *folder)
{
	struct stat status;
	char path[64], text[128] = "";

	/* The file tells of its children's namespace, which after unshare() is not yet its own. */
	snprintf(path, sizeof(path), "%s/ns/time", folder);
	if (stat(path, &status) || status.st_ino == INITIAL_TIME_NAMESPACE_INODE)
		return 0;
	snprintf(path, sizeof(path), "%s/timens_offsets", folder);

	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	char *rest =
		fd >= 0 && read(fd, text, sizeof(text) - 1) > 0 ? strstr(text, "monotonic") : NULL;

	if (!rest)
		return 0;

	uint64_t seconds = (uint64_t)strtoll(rest + strlen("monotonic"), &rest, 10);

	return seconds * NS_PER_SECOND + strtoull(rest, NULL, 10);
}

static void read_offset(void)
{
	namespace_offset_ns = clock_offset_ns("/proc/self");
}

static uint64_t monotonic_offset_ns(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	int saved_errno = errno;

	pthread_once(&once, read_offset);
	errno = saved_errno;
	return namespace_offset_ns;
}

uint64_t clock_ns(clockid_t clock)
{
	uint64_t offset_ns = clock == CLOCK_MONOTONIC ? monotonic_offset_ns() : 0;
	struct timespec now;

	clock_gettime(clock, &now);
	return timespec_ns(now) - offset_ns;
}

struct timespec clock_deadline(uint64_t time_ns)
{
	uint64_t ours = MIN(time_ns, (uint64_t)INT64_MAX) + monotonic_offset_ns();

	return (struct timespec){(time_t)(ours / NS_PER_SECOND), (long)(ours % NS_PER_SECOND)};
}
