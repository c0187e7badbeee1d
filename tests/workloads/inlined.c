/* inlined MILLISECONDS: spends that much CPU time in functions that are inlined into spin(). */
#include <stdlib.h>
#include <time.h>

#define INLINED static inline __attribute__((always_inline))
#define ROUNDS 100000

static volatile unsigned long sink;

INLINED void innermost(unsigned long round)
{
	sink = sink * 31 + round;
}

INLINED void repeat(void)
{
	for (unsigned long round = 0; round < ROUNDS; round++)
		innermost(round);
}

static __attribute__((noinline)) void spin(void)
{
	repeat();
}

INLINED void spin_until(clock_t end)
{
	while (clock() < end)
		spin();
}

int main(int argc, char **argv)
{
	spin_until(argc > 1 ? clock() + strtol(argv[1], NULL, 10) * (CLOCKS_PER_SEC / 1000) : 0);
	return 0;
}
