/*
 * requests STEP...: does known things inside and outside calls of request(). Each outermost call
 * prints the microseconds that it took.
 *
 *   [ STEP... ]N  a call, which returns N
 *   xN STEP       repeats a step
 *   tN STEP       takes a step in N threads at once
 *   fN, sN        computes for N ms of CPU time, in fast_path() or slow_path()
 *   wN            waits for N ms
 *   pN            N calls of getppid, from one stack
 *   dN            N calls of getppid, each from a stack of its own
 *   mN            N page faults
 *   rN            reads N bytes of its input, one at a time
 *   say           prints "here"
 *   exit          ends the thread
 *   jump          leaves every call by longjmp, and goes on after the outermost
 */
#include "util/basics.h"

#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define OWN_FRAME __attribute__((noinline, used))
#define NO_TAIL_CALL() __asm__ volatile("" ::: "memory")
#define MOST_THREADS 1000
#define SPINS_PER_LOOK 200000
#define STACK_LEVELS 16

static __thread jmp_buf outside;
static __thread int depth;

static char **take_step(char **step);

static __attribute__((always_inline)) inline void compute(long ms)
{
	uint64_t end = clock_ns(CLOCK_THREAD_CPUTIME_ID) + ms * NS_PER_MS;

	while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < end)
		for (volatile int i = 0; i < SPINS_PER_LOOK; i++)
			continue;
}

/* The two differ, so that the compiler does not make them one. */
OWN_FRAME static int fast_path(long ms)
{
	compute(ms);
	return 1;
}

OWN_FRAME static int slow_path(long ms)
{
	compute(ms);
	return 2;
}

/* The C library may keep no frame pointer, which hides this frame but not its caller's. */
OWN_FRAME static void ask_parent(void)
{
	syscall(SYS_getppid);
	NO_TAIL_CALL();
}

/* Each bit of `path` chooses one of two places to call from. */
OWN_FRAME static void descend(long path, int levels)
{
	if (!levels) {
		ask_parent();
	} else if (path & 1) {
		descend(path / 2, levels - 1);
		__asm__ volatile("# odd" ::: "memory");
	} else {
		descend(path / 2, levels - 1);
		__asm__ volatile("# even" ::: "memory");
	}
	NO_TAIL_CALL();
}

OWN_FRAME static void fault(long pages)
{
	for (long size = getpagesize(); pages--;) {
		volatile char *page =
			mmap(NULL, size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		*page = 1;
		munmap((void *)page, size);
	}
}

static char **after(char **step)
{
	if (**step == 'x' || **step == 't')
		return after(step + 1);
	if (**step == '[')
		for (step++; **step != ']';)
			step = after(step);
	return step + 1;
}

OWN_FRAME long request(char **steps);

OWN_FRAME long request(char **steps)
{
	while (**steps != ']')
		steps = take_step(steps);
	return strtol(*steps + 1, NULL, 10);
}

static void make_request(char **steps)
{
	/* Through a pointer, so that the compiler makes no clone of it. */
	long (*volatile function)(char **) = request;
	uint64_t start = clock_ns(CLOCK_MONOTONIC);

	if (!depth && setjmp(outside)) {
		depth = 0;
		return;
	}
	depth++;
	function(steps);
	if (!--depth)
		printf("%ld\n", (long)((clock_ns(CLOCK_MONOTONIC) - start) / NS_PER_US));
}

static void *in_thread(void *step)
{
	take_step(step);
	return NULL;
}

static void take_in_threads(char **step, long count)
{
	static pthread_t threads[MOST_THREADS];

	for (long i = 0; i < count; i++)
		if (i >= MOST_THREADS || pthread_create(&threads[i], NULL, in_thread, step))
			abort();
	for (long i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
}

static void take_once_of_many(char **step, long turn)
{
	char byte;

	if (**step == 'x')
		take_step(step + 1);
	else if (**step == 'p' || **step == 'd')
		descend(**step == 'd' ? turn : 0, **step == 'd' ? STACK_LEVELS : 0);
	else if (**step != 'r' || read(STDIN_FILENO, &byte, 1) != 1)
		abort();
}

static char **take_step(char **step)
{
	long number = strtol(*step + 1, NULL, 10);

	if (equals(*step, "say"))
		dprintf(STDOUT_FILENO, "here\n");
	else if (equals(*step, "exit"))
		syscall(SYS_exit, 0);
	else if (equals(*step, "jump"))
		longjmp(outside, 1);
	else if (**step == '[')
		make_request(step + 1);
	else if (**step == 't')
		take_in_threads(step + 1, number);
	else if (**step == 'f' || **step == 's')
		(**step == 'f' ? fast_path : slow_path)(number);
	else if (**step == 'w')
		syscall(SYS_clock_nanosleep, CLOCK_REALTIME, 0,
			&(struct timespec){number / 1000, number % 1000 * (long)NS_PER_MS}, NULL);
	else if (**step == 'm')
		fault(number);
	else
		for (long turn = 0; turn < number; turn++)
			take_once_of_many(step, turn);
	return after(step);
}

int main(int argc, char **argv)
{
	for (char **step = argv + 1; step < argv + argc;)
		step = take_step(step);
	return 0;
}
