/*
 * Spins with the frame pointer aimed at a table of function pointers, as code built without frame
 * pointers may leave it. x86-64 only.
 */
#include <time.h>

#define SPINS 1000000L

__attribute__((noinline, used)) static void never_called(void)
{
	__asm__ volatile(".fill 32, 1, 0x90");
}

__attribute__((noinline)) static void spin(void *const *table)
{
	long count = SPINS;

	__asm__ volatile("xchg %1, %%rbp; 1: dec %0; jnz 1b; xchg %1, %%rbp"
			 : "+c"(count), "+d"(table)
			 :
			 : "memory");
}

int main(void)
{
	void *table[] = {&table[2], (char *)never_called + 24, 0, (char *)never_called + 1};

	while (clock() < CLOCKS_PER_SEC / 5)
		spin(table);
	return 0;
}
