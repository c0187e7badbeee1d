/* A library for load_plugins. Builds with different -Dwork=NAME have the same layout. */
#include <time.h>

#define SPINS 200000

void plugin(long milliseconds);

__attribute__((noinline)) static void work(long milliseconds)
{
	for (clock_t end = clock() + milliseconds * (CLOCKS_PER_SEC / 1000); clock() < end;)
		for (int i = 0; i < SPINS; i++)
			__asm__ volatile("");
}

void plugin(long milliseconds)
{
	work(milliseconds);
	__asm__ volatile("");
}
