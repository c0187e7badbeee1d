/*
 * Sets off kernel events as fast as it can: hot_events KIND ITERATIONS [ROUNDS].
 * Prints the nanoseconds that an iteration took in the quickest round.
 */
#include "util/basics.h"

#include <err.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <unistd.h>

static int to_partner[2], from_partner[2];
static int looped, own_file;

static void open_and_close(void)
{
	if (close(open("/dev/null", O_RDONLY)))
		err(1, "/dev/null");
}

static void connect_to_self(void)
{
	struct sockaddr_in self = {AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
	socklen_t size = sizeof(self);

	looped = socket(AF_INET, SOCK_DGRAM, 0);
	own_file = open("/proc/self/exe", O_RDONLY);
	if (own_file < 0 || bind(looped, &self, size) || getsockname(looped, &self, &size) ||
	    connect(looped, &self, size))
		err(1, "cannot set up a loopback socket");
}

/* sendfile() is the longest way down to the network device. */
static void send_datagram(void)
{
	off_t offset = 0;
	char byte;

	if (sendfile(looped, own_file, &offset, 1) != 1 || read(looped, &byte, 1) != 1)
		err(1, "cannot send to ourselves");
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
	{"datagram", send_datagram, connect_to_self},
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
	errx(2, "usage: hot_events open|datagram|ping-pong ITERATIONS [ROUNDS]");
}
