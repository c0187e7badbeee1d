/* Calls getppid() from as many different user stacks as it is asked for: many_stacks COUNT. */
#include <err.h>
#include <stdlib.h>
#include <unistd.h>

#define LEVELS 10
#define BITS_PER_LEVEL 2

static void descend(unsigned long path, int levels);

/* The assembler comment keeps the call from becoming a jump, and the four from being merged. */
#define BRANCH(name) \
	static __attribute__((noinline)) void name(unsigned long path, int levels) \
	{ \
		descend(path, levels); \
		__asm__ volatile("/* " #name " */"); \
	}

BRANCH(north)
BRANCH(east)
BRANCH(south)
BRANCH(west)

static inline __attribute__((always_inline)) void descend(unsigned long path, int levels)
{
	static void (*const branches[1 << BITS_PER_LEVEL])(unsigned long, int) = {north, east,
										  south, west};

	/* One more level, since a library function without a frame hides its caller. */
	if (levels < 0)
		getppid();
	else
		branches[path % (1 << BITS_PER_LEVEL)](path >> BITS_PER_LEVEL, levels - 1);
}

int main(int argc, char **argv)
{
	unsigned long count = argc == 2 ? strtoul(argv[1], NULL, 10) : 0;

	if (!count || count > 1UL << LEVELS * BITS_PER_LEVEL)
		errx(2, "usage: many_stacks COUNT, up to %lu", 1UL << LEVELS * BITS_PER_LEVEL);
	for (unsigned long path = 0; path < count; path++)
		descend(path, LEVELS);
	return 0;
}
