/*
 * jit_steps STEP...: puts a loop at a fixed anonymous address, and takes these steps:
 *   w:NAME, a:NAME  rewrite the perf map, or append to it, with that name for the loop
 *   d:NAME, b:NAME  list it in ./jit-PID.dump: at once, or through a buffer that exit() empties
 *   remap           map its memory anew
 *   fork:STEP       go on in a child, once the parent has taken that step
 *   other           append a line about another address
 *   run:THREAD      run the loop under that thread name
 *   sleep:MS, wait  sleep; print "ready" and read a line
 *   exec            exec itself with the remaining steps
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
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

static FILE *open_dump(void)
{
	uint32_t header[10] = {0x4a695444, 1, sizeof(header), 0, 0, (uint32_t)getpid()};
	char path[32];

	snprintf(path, sizeof(path), "jit-%d.dump", getpid());

	FILE *dump = fopen(path, "w+e");

	if (!dump ||
	    mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0) == MAP_FAILED)
		exit(1);
	fwrite(header, sizeof(header), 1, dump);
	return dump;
}

static void dump_loop(const char *name, int flushes)
{
	static FILE *dump;
	struct timespec now;

	dump = dump ?: open_dump();
	clock_gettime(CLOCK_MONOTONIC, &now);

	struct {
		uint32_t type, size;
		uint64_t time;
		uint32_t pid, tid;
		uint64_t mapped_at, address, code_size, index;
		char name_and_code[0x140];
	} record = {0,
		    sizeof(record),
		    (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec,
		    (uint32_t)getpid(),
		    0,
		    (uintptr_t)PLACE,
		    (uintptr_t)PLACE,
		    0x100};

	snprintf(record.name_and_code, 0x40, "%s", name);
	fwrite(&record, sizeof(record), 1, dump);
	if (flushes)
		fflush(dump);
}

static void place_loop(void)
{
	size_t size = (size_t)(__stop_template - __start_template);

	if (mmap(PLACE, size, PROT_READ | PROT_WRITE | PROT_EXEC,
		 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED)
		exit(1);
	memcpy(PLACE, __start_template, size);
	__builtin___clear_cache(PLACE, PLACE + size);
}

static void take(const char *step);

static void go_on_in_child(const char *parents_step)
{
	int done[2], status;
	char byte;

	if (pipe(done))
		exit(1);
	if (!fork()) {
		close(done[1]);
		if (read(done[0], &byte, 1))
			exit(1);
		return;
	}
	take(parents_step);
	close(done[1]);
	exit(wait(&status) < 0 || status);
}

static void take(const char *step)
{
	const char *value = strchrnul(step, ':') + 1;

	if (step[1] == ':' && strchr("db", step[0])) {
		dump_loop(value, step[0] == 'd');
	} else if (!strncmp(step, "fork:", 5)) {
		go_on_in_child(value);
	} else if (!strcmp(step, "remap")) {
		place_loop();
	} else if (step[1] == ':') {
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
	place_loop();
	for (int i = 1; i < argc; i++) {
		if (!strcmp(argv[i], "exec"))
			return execv("/proc/self/exe", argv + i);
		take(argv[i]);
	}
	return 0;
}
