/*
 * change_code WAY: maps the function `decoy`, which never runs, prints "ready" and waits for a
 * line. Then it puts a loop at the same address in that way, and runs it as the thread "looping".
 * The loop is the function `spin`, or an anonymous copy of it. Exits with 77 if the kernel does not
 * allow that way.
 */
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define PAGE 4096L
#define PLACE ((char *)0x30000000)
#define SPINS 1000000L
#define RUN_NS 200000000L
#define STACK_SIZE (16 * PAGE)
#define CODE (PROT_READ | PROT_EXEC)
#define ANY (CODE | PROT_WRITE)
#define NOT_ALLOWED 77

extern const char __executable_start[];
static int self;
static volatile int go;

__attribute__((aligned(PAGE), noinline)) static void decoy(long count)
{
	__asm__ volatile(".fill 4096, 1, 0" : : "r"(count));
}

__attribute__((aligned(PAGE), noinline)) static void spin(long count)
{
	while (count--)
		__asm__ volatile("");
}

static char *check(void *address)
{
	if (address == MAP_FAILED) {
		perror("change_code");
		exit(1);
	}
	return address;
}

static off_t offset_of(void (*function)(long))
{
	return (const char *)function - __executable_start;
}

static char *map_function(char *at, void (*function)(long))
{
	return check(mmap(at, PAGE, CODE, MAP_PRIVATE | (at ? MAP_FIXED : 0), self,
			  offset_of(function)));
}

static char *map_memory(char *at, int protection)
{
	return check(mmap(at, PAGE, protection, MAP_PRIVATE | MAP_ANONYMOUS | (at ? MAP_FIXED : 0),
			  -1, 0));
}

static char *copy_loop(char *to)
{
	memcpy(to, (const void *)spin, PAGE / 16);
	__builtin___clear_cache(to, to + PAGE);
	return to;
}

static void *move(char *from, size_t size, char *to)
{
	return mremap(from, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, to);
}

/* By a system call, since the vDSO may have moved. */
static long cpu_ns(void)
{
	struct timespec now;

	syscall(SYS_clock_gettime, CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000000000L + now.tv_nsec;
}

static void run(void)
{
	prctl(PR_SET_NAME, "looping");
	for (long end = cpu_ns() + RUN_NS; cpu_ns() < end;)
		((void (*)(long))PLACE)(SPINS);
}

static void move_memory(void)
{
	check(move(copy_loop(map_memory(NULL, ANY)), PAGE, PLACE));
}

static void move_file(void)
{
	check(move(map_function(NULL, spin), PAGE, PLACE));
}

static void grow_memory(void)
{
	munmap(PLACE, PAGE);
	check(mremap(map_memory(PLACE - PAGE, ANY), PAGE, 2 * PAGE, 0));
	copy_loop(PLACE);
}

static void grow_file(void)
{
	munmap(PLACE, PAGE);
	check(mmap(PLACE - PAGE, PAGE, CODE, MAP_PRIVATE | MAP_FIXED, self,
		   offset_of(spin) - PAGE));
	check(mremap(PLACE - PAGE, PAGE, 2 * PAGE, 0));
}

static void protect(void)
{
	mprotect(copy_loop(map_memory(PLACE, PROT_READ | PROT_WRITE)), PAGE, CODE);
}

static void attach_segment(void)
{
	int segment = shmget(IPC_PRIVATE, PAGE, 0700);
	void *at = shmat(segment, PLACE, SHM_EXEC | SHM_REMAP);

	shmctl(segment, IPC_RMID, NULL);
	copy_loop(check(at));
}

static void remap_pages(void)
{
	int copy = memfd_create("program", 0);

	sendfile(copy, self, &(off_t){0}, (size_t)lseek(self, 0, SEEK_END));
	check(mmap(PLACE, PAGE, CODE, MAP_SHARED | MAP_FIXED, copy, offset_of(decoy)));
	if (remap_file_pages(PLACE, PAGE, 0, (size_t)offset_of(spin) / PAGE, 0))
		exit(NOT_ALLOWED);
}

/* With its data, which it finds by distance. On x86-64, glibc's time() is the vDSO's own. */
static void move_vdso(void)
{
	char *function = (char *)time, *start, *end, line[512];
	long distance = PLACE - (function - (unsigned long)function % PAGE);
	FILE *maps = fopen("/proc/self/maps", "re");

	while (maps && fgets(line, sizeof(line), maps))
		if ((strstr(line, "[vvar") || strstr(line, "[vdso]")) &&
		    sscanf(line, "%p-%p", (void **)&start, (void **)&end) == 2 &&
		    move(start, (size_t)(end - start), start + distance) == MAP_FAILED)
			_exit(NOT_ALLOWED);
	for (long end_ns = cpu_ns() + RUN_NS; cpu_ns() < end_ns;)
		for (long i = 0; i < SPINS; i++)
			((time_t(*)(time_t *))(function + distance))(NULL);
	_exit(0);
}

static void wait_for_go(void)
{
	while (!go)
		usleep(1000);
}

static int child_maps(void *unused)
{
	wait_for_go();
	map_function(PLACE, spin);
	return unused != NULL;
}

static int child_moves(void *unused)
{
	wait_for_go();
	move_memory();
	return unused != NULL;
}

static int child_runs(void *unused)
{
	wait_for_go();
	run();
	return unused != NULL;
}

/* Its new program maps the decoy, in what is by then another address space. */
static int child_execs(void *unused)
{
	wait_for_go();
	execl("/proc/self/exe", "change_code", NULL);
	return unused != NULL;
}

static void start_child(int (*child)(void *), int flags)
{
	static char stack[STACK_SIZE] __attribute__((aligned(16)));

	if (clone(child, stack + STACK_SIZE, flags | SIGCHLD, NULL) < 0)
		check(MAP_FAILED);
}

static void map_file(void)
{
	map_function(PLACE, spin);
}

static void use_vfork(void)
{
	go = 1;
	start_child(child_maps, CLONE_VM | CLONE_VFORK);
}

/* The parent goes back to the decoy. */
static void use_fork(void)
{
	map_file();
	if (fork()) {
		map_function(PLACE, decoy);
		wait(NULL);
		exit(0);
	}
	usleep(20000);
}

static const struct way {
	const char *name;
	void (*change)(void);
	int (*sharer)(void *); /* starts before "ready", and goes on after the change */
} ways[] = {
	{"move-memory", move_memory},
	{"move-file", move_file},
	{"move-vdso", move_vdso},
	{"grow-memory", grow_memory},
	{"grow-file", grow_file},
	{"mprotect", protect},
	{"shmat", attach_segment},
	{"remap-pages", remap_pages},
	{"fork", use_fork},
	{"vfork", use_vfork},
	{"sharer-maps", NULL, child_maps},
	{"sharer-moves", NULL, child_moves},
	{"sharer-runs", map_file, child_runs},
	{"sharer-execs", map_file, child_execs},
};

static void follow(const struct way *way)
{
	if (way->sharer)
		start_child(way->sharer, CLONE_VM);
	puts("ready");
	fflush(stdout);
	getchar();
	if (way->change)
		way->change();
	go = 1;
	wait(NULL);
	if (way->sharer != child_runs)
		run();
}

int main(int argc, char **argv)
{
	self = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
	map_function(PLACE, decoy);
	for (size_t i = 0; argc == 2 && i < sizeof(ways) / sizeof(*ways); i++)
		if (!strcmp(argv[1], ways[i].name))
			follow(&ways[i]);
	return 0;
}
