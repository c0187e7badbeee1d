#include "util/patient_open.h"

#include "util/basics.h"
#include "util/scope.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>

#define PATIENCE_NS NS_PER_SECOND
/* Processes tend to hang together. */
#define LATER_PATIENCE_NS (100 * NS_PER_MS)

/* It runs in a thread. These waits end on SIGKILL, so one that is left behind ends when we exit. */
struct call {
	struct call *next;
	pthread_t thread;
	pid_t pid;
	int (*open)(const char *path);
	int fd, failure;
	char path[];
};

static struct call *blocked_calls;

static void *run_call(void *context)
{
	struct call *call = context;

	call->fd = call->open(call->path);
	call->failure = errno;
	return NULL;
}

/* Also disposes of the calls that have ended. */
static bool is_blocked(pid_t pid)
{
	for (struct call **link = &blocked_calls, *call; (call = *link);) {
		if (!pthread_tryjoin_np(call->thread, NULL)) {
			*link = call->next;
			if (call->fd >= 0)
				close(call->fd);
			free(call);
		} else if (call->pid == pid) {
			return true;
		} else {
			link = &call->next;
		}
	}
	return false;
}

static bool start_thread(struct call *call)
{
	sigset_t all, before;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);

	bool started = !pthread_create(&call->thread, NULL, run_call, call);

	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return started;
}

static bool ends_in_time(const struct call *call)
{
	uint64_t end =
		clock_ns(CLOCK_MONOTONIC) + (blocked_calls ? LATER_PATIENCE_NS : PATIENCE_NS);
	struct timespec deadline = clock_deadline(end);

	return !pthread_clockjoin_np(call->thread, NULL, CLOCK_MONOTONIC, &deadline);
}

static int call_patiently(int (*open_path)(const char *), pid_t pid, const char *path)
{
	if (is_blocked(pid)) {
		errno = ETIMEDOUT;
		return -1;
	}

	size_t size = strlen(path) + 1;
	AUTO_FREE struct call *call = malloc(sizeof(*call) + size);

	if (!call)
		return -1;
	*call = (struct call){.next = blocked_calls, .pid = pid, .open = open_path};
	memcpy(call->path, path, size);
	if (!start_thread(call))
		return -1;
	if (!ends_in_time(call)) {
		blocked_calls = TAKE(call);
		errno = ETIMEDOUT;
		return -1;
	}
	errno = call->failure;
	return call->fd;
}

static int locate(const char *path)
{
	return open(path, O_PATH | O_CLOEXEC);
}

static int copy(const char *path)
{
	AUTO_CLOSE int from = open(path, O_RDONLY | O_CLOEXEC);
	AUTO_CLOSE int to = from < 0 ? -1 : memfd_create("copy", MFD_CLOEXEC);
	char buffer[16 * KIB];

	for (off_t at = 0; to >= 0;) {
		ssize_t got = read(from, buffer, sizeof(buffer));

		if (!got)
			return take_fd(&to);
		if (got < 0 || pwrite(to, buffer, (size_t)got, at) != got)
			break;
		at += got;
	}
	return -1;
}

int patient_locate(pid_t pid, const char *path)
{
	return call_patiently(locate, pid, path);
}

int patient_copy(pid_t pid, const char *path)
{
	return call_patiently(copy, pid, path);
}
