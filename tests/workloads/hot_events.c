/*
 * Sets off kernel events as fast as it can: hot_events KIND ITERATIONS.
 * They run in whole bursts. Prints the nanoseconds that one took.
 */
#include "util/basics.h"
#include "util/scope.h"

#include <err.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <unistd.h>

#define BURST 50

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

static int compare_times(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* The median leaves out the bursts in which something else had the CPU. */
static double time_iteration(const struct kind *kind, size_t iterations)
{
	size_t bursts = howmany(iterations, BURST);
	AUTO_FREE uint64_t *took = calloc(bursts, sizeof(*took));

	if (!bursts || !took)
		errx(2, "cannot time %zu iterations", iterations);
	if (kind->prepare)
		kind->prepare();
	for (size_t burst = 0; burst < bursts; burst++) {
		uint64_t start = clock_ns(CLOCK_MONOTONIC);

		for (int i = 0; i < BURST; i++)
			kind->iterate();
		took[burst] = clock_ns(CLOCK_MONOTONIC) - start;
	}
	qsort(took, bursts, sizeof(*took), compare_times);

	uint64_t median = took[bursts / 2];

	return (double)median / BURST;
}

int main(int argc, char **argv)
{
	for (size_t i = 0; argc == 3 && i < ARRAY_SIZE(kinds); i++) {
		if (!equals(argv[1], kinds[i].name))
			continue;
		printf("%.1f\n", time_iteration(&kinds[i], strtoul(argv[2], NULL, 10)));
		return 0;
	}
	errx(2, "usage: hot_events open|datagram|ping-pong ITERATIONS");
}
