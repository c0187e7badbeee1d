/*
 * phases NAME:MS...: does one thing after another, each for that long, in a function NAME_phase.
 *
 *   first, second  compute
 *   calling        calls getppid()
 *   sleeping       sleeps once
 *
 * At the end it prints a line for each: the name, its start and end in Unix nanoseconds, and how
 * often it went round.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define OWN_FRAME __attribute__((noinline, used))
#define MOST_PHASES 64
#define SPINS 20000
#define NS_PER_MS 1000000L

static long now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	return now.tv_sec * 1000 * NS_PER_MS + now.tv_nsec;
}

/* The assembler comment keeps equal functions from being merged. */
#define PHASE(name, work) \
	OWN_FRAME static long name##_phase(long end_ns) \
	{ \
		long rounds = 0; \
		__asm__ volatile("# " #name); \
		for (; now_ns() < end_ns; rounds++) { \
			work; \
		} \
		return rounds; \
	}

PHASE(first, for (volatile int i = 0; i < SPINS; i++))
PHASE(second, for (volatile int i = 0; i < SPINS; i++))
PHASE(calling, getppid())
PHASE(sleeping, usleep(labs(end_ns - now_ns()) / 1000 + 1))

static const struct kind {
	const char *name;
	long (*run)(long end_ns);
} kinds[] = {{"first", first_phase},
	     {"second", second_phase},
	     {"calling", calling_phase},
	     {"sleeping", sleeping_phase},
	     {0}};

int main(int argc, char **argv)
{
	long starts[MOST_PHASES + 1], rounds[MOST_PHASES];

	if (argc > MOST_PHASES)
		errx(2, "too many phases");
	starts[1] = now_ns();
	for (int i = 1; i < argc; i++) {
		const struct kind *kind = kinds;
		char *length = argv[i];

		strsep(&length, ":");
		while (kind->name && strcmp(kind->name, argv[i]) != 0)
			kind++;
		if (!kind->name || !length)
			errx(2, "usage: phases NAME:MS...");
		rounds[i] = kind->run(starts[i] + strtol(length, NULL, 10) * NS_PER_MS);
		starts[i + 1] = now_ns();
	}
	for (int i = 1; i < argc; i++)
		printf("%s %ld %ld %ld\n", argv[i], starts[i], starts[i + 1], rounds[i]);
	return 0;
}
