/*
 * timed_calls SCENE [NUMBER]: calls whose counts are known. Prints what it measured itself, as
 * lines of a name and microseconds.
 */
#include "util/basics.h"

#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* `used` keeps the compiler from making a clone under another name. */
#define APART __attribute__((noinline, used))
/* Keeps the call before it from being a tail call. */
#define STAY() __asm__ volatile("" ::: "memory")

static jmp_buf shelter;

static uint64_t now_us(void)
{
	return clock_ns(CLOCK_MONOTONIC) / NS_PER_US;
}

APART static void nap(long ms)
{
	clock_nanosleep(CLOCK_MONOTONIC, 0, &(struct timespec){0, ms * (long)NS_PER_MS}, NULL);
	STAY();
}

static void sleeps(void)
{
	for (int i = 0; i < 25; i++) {
		uint64_t start = now_us();

		nap(i < 20 ? 10 : 50);
		printf("sleep %lu\n", now_us() - start);
	}
}

/* Not a constant: its page is to be in memory. */
static void open_missing(long count)
{
	char path[] = "/no/such/file";

	while (count--)
		if (open(path, O_RDONLY) >= 0)
			exit(1);
}

static void read_zeroes(long count)
{
	int zero = open("/dev/zero", O_RDONLY);
	char bytes[7];

	while (count--)
		if (read(zero, bytes, sizeof(bytes)) != sizeof(bytes))
			exit(1);
}

/* Each level sleeps, and says how long it took with all those below it. */
APART static long descend(long levels, long ms)
{
	uint64_t start = now_us();

	if (ms)
		nap(ms);
	if (levels > 1)
		descend(levels - 1, ms);
	printf("level%ld %lu\n", levels, now_us() - start);
	return levels;
}

APART static int hop_last(int value)
{
	nap(1);
	return -value;
}

APART static int hop_first(int value)
{
	return hop_last(value + 1);
}

APART static void leap(bool away)
{
	if (away)
		longjmp(shelter, 1);
}

APART static void leaps(long count)
{
	for (volatile long i = 0; i < 2 * count; i++)
		if (!setjmp(shelter))
			leap(i % 2);
}

APART static void quit(bool by_exec)
{
	if (by_exec)
		execl("/proc/self/exe", "timed_calls", "opens", "0", NULL);
	exit(0);
}

APART static void *hang(void *unused)
{
	if (write(STDOUT_FILENO, "ready\n", strlen("ready\n")) > 0)
		pause();
	return unused;
}

/* All are in one read at once, and then all return. */
APART static void *read_byte(void *fd)
{
	char byte;

	return read(*(int *)fd, &byte, 1) == 1 ? NULL : fd;
}

static void crowd(long count)
{
	pthread_t *threads = count > 0 ? calloc(count, sizeof(*threads)) : NULL;
	int ends[2];

	if (!threads || pipe(ends))
		exit(1);
	for (long i = 0; i < count; i++)
		if (pthread_create(&threads[i], NULL, read_byte, ends))
			exit(1);
	nap(500);
	for (long i = 0; i < count; i++)
		if (write(ends[1], "", 1) != 1)
			exit(1);
	for (long i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	free(threads);
}

int main(int argc, char **argv)
{
	const char *scene = argc > 1 ? argv[1] : "";
	long number = argc > 2 ? strtol(argv[2], NULL, 10) : 0;

	if (equals(scene, "sleeps"))
		sleeps();
	else if (equals(scene, "opens"))
		open_missing(number);
	else if (equals(scene, "reads"))
		read_zeroes(number);
	else if (equals(scene, "recurse") || equals(scene, "dive"))
		descend(number, equals(scene, "dive") ? 0 : 20);
	else if (equals(scene, "hop"))
		hop_first(1);
	else if (equals(scene, "leap") || equals(scene, "leap-and-hang"))
		leaps(number);
	else if (equals(scene, "exit") || equals(scene, "exec"))
		quit(equals(scene, "exec"));
	else if (equals(scene, "crowd"))
		crowd(number);
	else if (!equals(scene, "hang"))
		return 2;
	if (strstr(scene, "hang"))
		hang(NULL);
	STAY();
	return 0;
}
