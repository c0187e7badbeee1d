/* recurse DEPTH: calls getppid once from each depth up to that, so that each stack differs. */
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static __attribute__((noinline)) void descend(long levels)
{
	syscall(SYS_getppid);
	if (levels > 1)
		descend(levels - 1);
	/* Keeps the call from becoming a jump. */
	__asm__ volatile("");
}

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	descend(strtol(argv[1], NULL, 10));
	return 0;
}
