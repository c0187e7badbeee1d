/*
 * jit_steps STEP...: puts a loop at a fixed anonymous address, and takes these steps:
 *   w:NAME, a:NAME  rewrite the perf map, or append to it, with that name for the loop
 *   other           append a line about another address
 *   run:THREAD      run the loop under that thread name
 *   sleep:MS, wait  sleep; print "ready" and read a line
 *   exec            exec itself with the remaining steps
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#define PLACE ((char *)0x30000000)
#define SPINS 1000000L

extern const char __start_template[], __stop_template[];

__attribute__((used, section("template"))) static void loop(long count)
{
	while (count--)
		__asm__ volatile("");
}

static void announce(const char *mode, const char *address, const char *name)
{
	char path[32];

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());

	FILE *map = fopen(path, mode);

	if (!map)
		exit(1);
	fprintf(map, "%lx 100 %s\n", (unsigned long)address, name);
	fclose(map);
}

static void take(const char *step)
{
	const char *value = strchrnul(step, ':') + 1;

	if (step[1] == ':') {
		announce(step[0] == 'w' ? "we" : "ae", PLACE, value);
	} else if (!strcmp(step, "other")) {
		announce("ae", PLACE + 0x800, "other");
	} else if (!strcmp(step, "wait")) {
		puts("ready");
		fflush(stdout);
		getchar();
	} else if (step[0] == 's') {
		usleep((useconds_t)strtol(value, NULL, 10) * 1000);
	} else {
		prctl(PR_SET_NAME, value);
		for (clock_t end = clock() + CLOCKS_PER_SEC / 10; clock() < end;)
			((void (*)(long))PLACE)(SPINS);
	}
}

int main(int argc, char **argv)
{
	size_t size = (size_t)(__stop_template - __start_template);

	if (mmap(PLACE, size, PROT_READ | PROT_WRITE | PROT_EXEC,
		 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED)
		return 1;
	memcpy(PLACE, __start_template, size);
	__builtin___clear_cache(PLACE, PLACE + size);
	for (int i = 1; i < argc; i++) {
		if (!strcmp(argv[i], "exec"))
			return execv("/proc/self/exe", argv + i);
		take(argv[i]);
	}
	return 0;
}
