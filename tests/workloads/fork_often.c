/*
 * fork_often FORKS [idle|change]: maps 500 pieces of code, and forks so many times, or with 0 until
 * it is killed. Children end at once, or with `idle` when it does. `change` remaps one piece before
 * each fork.
 */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define MAPPINGS 500

static void *map_code(void *at, int file, long page)
{
	void *code = mmap(at, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE | (at ? MAP_FIXED : 0), file,
			  page * getpagesize());

	if (code == MAP_FAILED)
		exit(1);
	return code;
}

int main(int argc, char **argv)
{
	long forks = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
	const char *mode = argc > 2 ? argv[2] : "";
	int self = open("/proc/self/exe", O_RDONLY), alive[2];
	void *last = NULL;

	if (pipe(alive))
		return 1;
	for (int i = 0; i < MAPPINGS; i++)
		last = map_code(NULL, self, 0);
	for (long i = 0; !forks || i < forks; i++) {
		if (!strcmp(mode, "change"))
			map_code(last, self, i % 2);
		if (!fork()) {
			close(alive[1]);
			_exit(!strcmp(mode, "idle") && read(alive[0], &(char){0}, 1));
		}
		if (strcmp(mode, "idle") != 0)
			wait(NULL);
	}
	close(alive[1]);
	while (wait(NULL) > 0)
		continue;
	return 0;
}
