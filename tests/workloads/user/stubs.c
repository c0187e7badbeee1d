/* Spends its time calling functions, through stubs, that do next to nothing. */
#include <stdlib.h>
#include <string.h>
#include <time.h>

static const char *volatile empty = "";

static long implementation(void)
{
	return 1;
}

long (*pick(void))(void)
{
	return implementation;
}

long own_indirect_function(void) __attribute__((ifunc("pick")));

__attribute__((noinline)) static long caller(void)
{
	long sum = 0;

	for (int i = 0; i < 1000000; i++)
		sum += labs(i) + (long)strlen(empty);
	for (int i = 0; i < 1000000; i++)
		sum += own_indirect_function();
	return sum;
}

int main(void)
{
	long sum = 0;

	while (clock() < CLOCKS_PER_SEC / 5)
		sum += caller();
	return !sum;
}
