/*
 * call_chain MODE MILLISECONDS: spends that much CPU time in main > outer > inner.
 * Tests also build it with other flags, and with -Dinner=NAME to tell builds apart.
 */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define FRAME __attribute__((noinline, used))
/* After a call, keeps it from becoming a jump. */
#define STAY() __asm__ volatile("" ::: "memory")

/* Enough to dwarf the reading of the clock, which is slow under emulation. */
#define SPINS 2000000
#define CLOCK_READS 10000
#define DEEP_LEVELS 100
#define DEEP_FRAME_BYTES 1024

static const char *mode;
static long milliseconds;
static char buffer[1 << 17];

static int mode_is(const char *name)
{
	return strcmp(mode, name) == 0;
}

static long cpu_milliseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

FRAME static void inner(void)
{
	int fd = mode_is("read") ? open("/dev/urandom", O_RDONLY) : -1;
	int clock_reads = mode_is("clock") ? CLOCK_READS : 0;
	int spins = fd < 0 && !clock_reads ? SPINS : 0;
	struct timespec now;

	for (long end = cpu_milliseconds() + milliseconds; cpu_milliseconds() < end;) {
		if (fd >= 0 && syscall(SYS_read, fd, buffer, sizeof(buffer)) < 0)
			_exit(1);
		for (int i = 0; i < clock_reads; i++)
			clock_gettime(CLOCK_MONOTONIC, &now);
		for (int i = 0; i < spins; i++)
			STAY();
	}
}

FRAME static void handler(int signal_number)
{
	(void)signal_number;
	inner();
	STAY();
}

FRAME static void descend(int levels)
{
	volatile char room[DEEP_FRAME_BYTES];

	room[0] = 0;
	if (levels)
		descend(levels - 1);
	else
		inner();
	room[1] = room[0];
}

FRAME static void outer(void)
{
	if (mode_is("signal")) {
		sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler}, NULL);
		raise(SIGUSR1);
	} else if (mode_is("deep")) {
		descend(DEEP_LEVELS);
	} else {
		inner();
	}
	STAY();
}

/* Says that it is ready, and waits for a line or the end of its input. */
static void wait_for_go(void)
{
	puts("ready");
	fflush(stdout);
	getchar();
}

FRAME static void *survivor(void *leader)
{
	pthread_join(*(pthread_t *)leader, NULL);
	wait_for_go();
	outer();
	exit(0);
}

int main(int argc, char **argv)
{
	static pthread_t leader, thread;

	if (argc != 3) {
		fputs("usage: call_chain spin|read|clock|signal|deep|wait|orphan MILLISECONDS\n",
		      stderr);
		return 2;
	}
	mode = argv[1];
	milliseconds = strtol(argv[2], NULL, 10);
	if (mode_is("orphan")) {
		leader = pthread_self();
		if (pthread_create(&thread, NULL, survivor, &leader))
			return 1;
		pthread_exit(NULL);
	}
	if (mode_is("wait"))
		wait_for_go();
	outer();
	return 0;
}
