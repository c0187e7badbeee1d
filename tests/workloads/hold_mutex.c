/*
 * hold_mutex ROUNDS MILLISECONDS: in each round, the thread "holder" keeps a kernel mutex for that
 * long while the thread "waiter" waits for it. Prints the microseconds of each wait, as the waiter
 * measured them. The mutex is a pipe's, which splice() holds while it waits for data.
 */
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

static int sockets[2], pipe_ends[2];
static atomic_int started_tid;

static long now_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static void *hold(void *unused)
{
	prctl(PR_SET_NAME, "holder");
	started_tid = gettid();
	if (splice(sockets[0], NULL, pipe_ends[1], NULL, 1, 0) != 1)
		abort();
	return unused;
}

static void *wait_for_mutex(void *waited_us)
{
	int bytes;

	prctl(PR_SET_NAME, "waiter");
	started_tid = gettid();

	long start = now_us();

	ioctl(pipe_ends[0], FIONREAD, &bytes);
	*(long *)waited_us = now_us() - start;
	return NULL;
}

/* Returns once the thread's line in /proc has `state`. */
static pthread_t start_blocked(void *(*run)(void *), void *argument, const char *state)
{
	char path[64], line[128] = "";
	pthread_t thread;

	started_tid = 0;
	if (pthread_create(&thread, NULL, run, argument))
		abort();
	while (!started_tid)
		usleep(100);
	snprintf(path, sizeof(path), "/proc/self/task/%d/stat", started_tid);
	while (!strstr(line, state)) {
		FILE *file = fopen(path, "r");

		if (!file || !fgets(line, sizeof(line), file))
			abort();
		fclose(file);
	}
	return thread;
}

int main(int argc, char **argv)
{
	if (argc != 3 || socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) || pipe(pipe_ends))
		return 2;
	for (long rounds = strtol(argv[1], NULL, 10); rounds--;) {
		long waited_us;
		char byte = 0;
		pthread_t holder = start_blocked(hold, NULL, ") S ");
		pthread_t waiter = start_blocked(wait_for_mutex, &waited_us, ") D ");

		usleep(strtol(argv[2], NULL, 10) * 1000);
		if (write(sockets[1], &byte, 1) != 1 || pthread_join(holder, NULL) ||
		    pthread_join(waiter, NULL) || read(pipe_ends[0], &byte, 1) != 1)
			return 1;
		dprintf(STDOUT_FILENO, "%ld\n", waited_us);
	}
	return 0;
}
