/*
 * Sets off kernel events as fast as it can: hot_events KIND ITERATIONS [ROUNDS].
 * Prints the nanoseconds that an iteration took in the quickest round.
 */
#include "util/basics.h"

#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

static int to_partner[2], from_partner[2];

static void open_and_close(void)
{
	if (close(open("/dev/null", O_RDONLY)))
		err(1, "/dev/null");
}

/* A new file of a process in /proc is made at the end of a long chain of calls. */
static void make_socket_pair(void)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) || close(ends[0]) || close(ends[1]))
		err(1, "socketpair");
}

static bool pass_byte(int from, int to)
{
	char byte;

	return read(from, &byte, 1) == 1 && write(to, &byte, 1) == 1;
}

static void bounce_byte(void)
{
	if (!pass_byte(from_partner[0], to_partner[1]))
		errx(1, "the partner has gone");
}

/* On one CPU, each bounce is two context switches and no wait for an interrupt. */
static void start_partner(void)
{
	cpu_set_t here;

	CPU_ZERO(&here);
	CPU_SET(sched_getcpu(), &here);
	if (sched_setaffinity(0, sizeof(here), &here) || pipe(to_partner) || pipe(from_partner) ||
	    write(to_partner[1], "", 1) != 1)
		err(1, "cannot set up the pipes");

	pid_t partner = fork();

	if (partner < 0)
		err(1, "fork");
	if (partner)
		return;
	close(to_partner[1]);
	while (pass_byte(to_partner[0], from_partner[1]))
		continue;
	_exit(0);
}

static const struct kind {
	const char *name;
	void (*iterate)(void);
	void (*prepare)(void);
} kinds[] = {
	{"open", open_and_close},
	{"socket", make_socket_pair},
	{"ping-pong", bounce_byte, start_partner},
};

static double quickest_round(const struct kind *kind, long iterations, long rounds)
{
	uint64_t quickest = UINT64_MAX;

	if (kind->prepare)
		kind->prepare();
	for (long round = 0; round < rounds; round++) {
		uint64_t start = clock_ns(CLOCK_MONOTONIC);

		for (long i = 0; i < iterations; i++)
			kind->iterate();

		uint64_t took = clock_ns(CLOCK_MONOTONIC) - start;

		quickest = MIN(quickest, took);
	}
	return (double)quickest / (double)iterations;
}

int main(int argc, char **argv)
{
	for (size_t i = 0; argc > 2 && i < ARRAY_SIZE(kinds); i++) {
		if (!equals(argv[1], kinds[i].name))
			continue;
		printf("%.1f\n", quickest_round(&kinds[i], strtol(argv[2], NULL, 10),
						argc > 3 ? strtol(argv[3], NULL, 10) : 1));
		return 0;
	}
	errx(2, "usage: hot_events open|socket|ping-pong ITERATIONS [ROUNDS]");
}
