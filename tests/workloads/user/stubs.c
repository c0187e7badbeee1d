/* Spends its time calling functions of the C library that do next to nothing. */
#include <stdlib.h>
#include <string.h>
#include <time.h>

static const char *volatile empty = "";

__attribute__((noinline)) static long caller(void)
{
	long sum = 0;

	for (int i = 0; i < 1000000; i++)
		sum += labs(i) + (long)strlen(empty);
	return sum;
}

int main(void)
{
	long sum = 0;

	while (clock() < CLOCKS_PER_SEC / 5)
		sum += caller();
	return !sum;
}
