/*
 * Usage: two_callers THREAD_NAME
 * For each line of input, calls getppid 300 times under often() and 100 times under seldom().
 */
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

#define OFTEN 300
#define SELDOM 100

/* Work after each call keeps the compiler from turning it into a jump. */
static volatile int calls;

/* getppid has no frame of its own, so a frame-pointer stack leaves this function out. */
__attribute__((noinline)) static void call_once(void)
{
	getppid();
	calls++;
}

__attribute__((noinline)) static void repeat(int times)
{
	for (int i = 0; i < times; i++)
		call_once();
}

__attribute__((noinline)) static void often(void)
{
	repeat(OFTEN);
	calls++;
}

__attribute__((noinline)) static void seldom(void)
{
	repeat(SELDOM);
	calls++;
}

int main(int argc, char **argv)
{
	if (argc != 2 || prctl(PR_SET_NAME, argv[1]) != 0)
		return 1;
	while (getchar() == '\n') {
		often();
		seldom();
	}
	return 0;
}
