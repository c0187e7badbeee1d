/*
 * Runs a copy of a loop from anonymous memory, once for each line of its input, and first prints
 * where that is, so that a test can write the perf map.
 */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define SPINS 1000000L
#define ROUND (CLOCKS_PER_SEC / 10)

extern const char __start_template[], __stop_template[];

__attribute__((used, section("template"))) static void loop(long count)
{
	while (count--)
		__asm__ volatile("");
}

int main(void)
{
	size_t size = (size_t)(__stop_template - __start_template);
	char *code = mmap(NULL, size, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (code == MAP_FAILED)
		return 1;
	memcpy(code, __start_template, size);
	__builtin___clear_cache(code, code + size);
	do {
		printf("%lx %zx\n", (unsigned long)code, size);
		fflush(stdout);
		if (getchar() == EOF)
			return 0;
		for (clock_t end = clock() + ROUND; clock() < end;)
			((void (*)(long))code)(SPINS);
	} while (1);
}
