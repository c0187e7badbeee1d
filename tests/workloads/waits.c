/*
 * waits ROLE COUNT: threads that wait in known ways. While it plays its role, a thread has that
 * name.
 *
 *   producer MS     answers each byte on its input, after a sleep of that long
 *   consumer ROUNDS asks a producer that often, and waits for each answer
 *   receiver ROUNDS waits that often for a packet through loopback, from its child "sender"
 *   mixed MS        computes and sleeps by turns, for that long
 *   spinner MS      computes for that long
 *
 * The last two print the microseconds that they lived, and of those on the run queue by schedstat.
 */
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define OWN_FRAME __attribute__((noinline, used))
#define SHORTEST_PAUSE_US 10000
#define PACKET_GAP_US 50000
/* Not a multiple of any sampling period. */
#define TURN_US 2730

static long now_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static long queued_us(void)
{
	char line[128], *second;
	FILE *file = fopen("/proc/self/schedstat", "r");

	if (!file || !fgets(line, sizeof(line), file) || !(second = strchr(line, ' ')))
		abort();
	fclose(file);
	return strtol(second, NULL, 10) / 1000;
}

/* The C library may keep no frame pointer, which hides this frame but not its caller's. */
OWN_FRAME static void send_byte(int fd)
{
	if (write(fd, "x", 1) != 1)
		abort();
}

OWN_FRAME static void produce(long pause_ms)
{
	long due = 0;

	for (char byte; read(STDIN_FILENO, &byte, 1) == 1;) {
		long now = now_us();

		/* By a timetable, so that a timer that fires late does not lengthen the total. */
		due = (due ? due : now) + pause_ms * 1000;
		usleep(due > now + SHORTEST_PAUSE_US ? due - now : SHORTEST_PAUSE_US);
		send_byte(STDOUT_FILENO);
	}
}

static void consume(long rounds)
{
	for (char byte; rounds--;) {
		send_byte(STDOUT_FILENO);
		if (read(STDIN_FILENO, &byte, 1) != 1)
			abort();
	}
}

static void receive(long rounds)
{
	struct sockaddr_in address = {AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
	socklen_t size = sizeof(address);
	int fd = socket(AF_INET, SOCK_DGRAM, 0);

	if (fd < 0 || bind(fd, (void *)&address, size) ||
	    getsockname(fd, (void *)&address, &size) || connect(fd, (void *)&address, size))
		abort();
	if (!fork()) {
		prctl(PR_SET_NAME, "sender");
		while (rounds--) {
			usleep(PACKET_GAP_US);
			send_byte(fd);
		}
		_exit(0);
	}
	for (char byte; rounds--;)
		if (read(fd, &byte, 1) != 1)
			abort();
	wait(NULL);
}

static void compute(long for_ms, long pause_us)
{
	long queued = queued_us(), start = now_us();

	while (now_us() < start + for_ms * 1000) {
		for (long turn_end = now_us() + TURN_US; now_us() < turn_end;)
			;
		if (pause_us)
			usleep(pause_us);
	}

	long lived = now_us() - start;

	queued = queued_us() - queued;
	prctl(PR_SET_NAME, "waits");
	printf("%ld %ld\n", lived, queued);
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;

	const char *role = argv[1];
	long count = strtol(argv[2], NULL, 10);

	prctl(PR_SET_NAME, role);
	if (!strcmp(role, "producer"))
		produce(count);
	else if (!strcmp(role, "consumer"))
		consume(count);
	else if (!strcmp(role, "receiver"))
		receive(count);
	else
		compute(count, strcmp(role, "mixed") ? 0 : TURN_US);
	return 0;
}
