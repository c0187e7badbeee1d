/*
 * Sets off kernel events as fast as it can.
 *
 * hot_events KIND ITERATIONS runs whole bursts, and prints the nanoseconds that an iteration took.
 * hot_events KIND - serves the benchmark: see time_on_request().
 */
#include "util/basics.h"
#include "util/scope.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/timerfd.h>
#include <unistd.h>

#define BURST 50
/* Short enough that most bursts meet no clock tick, and the machine's speed holds during one. */
#define SHORT_BURST 10
#define MOST_BURSTS 1000
#define TIMER_DELAY_NS 1000

static int to_partner[2], from_partner[2];
static int looped, own_file, timer;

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

static void send_packet(void)
{
	char byte = 0;

	if (send(looped, &byte, 1, 0) != 1 || recv(looped, &byte, 1, 0) != 1)
		err(1, "cannot send to ourselves");
}

static void create_timer(void)
{
	timer = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK);
	if (timer < 0)
		err(1, "timerfd_create");
}

/*
 * The timer is due by the time the kernel has set it, so it interrupts this system call.
 * One that is due from the start would expire without an interrupt.
 */
static void expire_timer(void)
{
	const struct itimerspec soon = {.it_value.tv_nsec = TIMER_DELAY_NS};
	uint64_t expiries;

	if (timerfd_settime(timer, 0, &soon, NULL))
		err(1, "timerfd_settime");
	while (read(timer, &expiries, sizeof(expiries)) < 0)
		if (errno != EAGAIN)
			err(1, "cannot read the timer");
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

/* Kernel work that sets off none of the traced events, so its time gives the machine's speed. */
static void read_status(void)
{
	struct stat status;

	if (fstat(STDIN_FILENO, &status))
		err(1, "fstat");
}

/* The same for tracers that slow every system call. */
static void compute(void)
{
	static char text[64];

	snprintf(text, sizeof(text), "%d %.3f", SHORT_BURST, 1.0 / 3);
}

static const struct kind {
	const char *name;
	void (*iterate)(void);
	void (*prepare)(void);
	void (*reference)(void); /* or NULL, for read_status() */
} kinds[] = {
	{"open", open_and_close},
	{"calls", open_and_close, NULL, compute},
	{"datagram", send_datagram, connect_to_self},
	{"packet", send_packet, connect_to_self},
	{"ping-pong", bounce_byte, start_partner},
	{"timer", expire_timer, create_timer},
};

static int compare_times(const void *a, const void *b)
{
	return COMPARE(*(const double *)a, *(const double *)b);
}

/* The nanoseconds that one iteration took. */
static double time_burst(void (*iterate)(void), int iterations)
{
	uint64_t start = clock_ns(CLOCK_MONOTONIC);

	for (int i = 0; i < iterations; i++)
		iterate();
	return (double)(clock_ns(CLOCK_MONOTONIC) - start) / iterations;
}

/* The median leaves out the bursts in which something else had the CPU. */
static double time_iteration(const struct kind *kind, size_t iterations)
{
	size_t bursts = howmany(iterations, BURST);
	AUTO_FREE double *took = calloc(bursts, sizeof(*took));

	if (!bursts || !took)
		errx(2, "cannot time %zu iterations", iterations);
	for (size_t burst = 0; burst < bursts; burst++)
		took[burst] = time_burst(kind->iterate, BURST);
	qsort(took, bursts, sizeof(*took), compare_times);
	return took[bursts / 2];
}

static double time_warm_burst(void (*iterate)(void))
{
	iterate();
	return time_burst(iterate, SHORT_BURST);
}

/*
 * For each number on standard input, runs that many short bursts, and prints a line with two times
 * for each: of an iteration, and of the reference work that ran next.
 */
static void time_on_request(const struct kind *kind)
{
	static double took[2 * MOST_BURSTS];
	char request[32];

	while (fgets(request, sizeof(request), stdin)) {
		size_t bursts = strtoul(request, NULL, 10);

		if (!bursts || bursts > MOST_BURSTS)
			errx(2, "cannot time %zu bursts", bursts);
		for (size_t burst = 0; burst < bursts; burst++) {
			took[2 * burst] = time_warm_burst(kind->iterate);
			took[2 * burst + 1] =
				time_warm_burst(kind->reference ? kind->reference : read_status);
		}
		for (size_t i = 0; i < 2 * bursts; i++)
			printf("%.1f ", took[i]);
		if (puts("") == EOF || fflush(stdout))
			err(1, "cannot answer");
	}
}

int main(int argc, char **argv)
{
	for (size_t i = 0; argc == 3 && i < ARRAY_SIZE(kinds); i++) {
		const struct kind *kind = &kinds[i];

		if (!equals(argv[1], kind->name))
			continue;
		if (kind->prepare)
			kind->prepare();
		if (equals(argv[2], "-"))
			time_on_request(kind);
		else
			printf("%.1f\n", time_iteration(kind, strtoul(argv[2], NULL, 10)));
		return 0;
	}
	errx(2, "usage: hot_events open|datagram|packet|ping-pong|timer ITERATIONS|-");
}
