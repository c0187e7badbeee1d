/*
 * hung_memory page|lock: maps a FUSE file whose server never answers a read, and prints "hung".
 * With `page`, one thread's frame pointers lead into it. With `lock`, the mmap_lock is stuck too:
 * a reader holds it while it waits for the page, and a writer is queued. For guests only.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/fuse.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#define PAGE 4096
#define SETTLE_US 300000

static char *stuck_page;

static void reply(int device, const struct fuse_in_header *request, int error, void *body,
		  size_t size)
{
	struct fuse_out_header header = {sizeof(header) + size, error, request->unique};

	if (writev(device, (struct iovec[]){{&header, sizeof(header)}, {body, size}}, 2) < 0)
		warn("reply");
}

static _Noreturn void serve(int device)
{
	static union {
		struct fuse_in_header header;
		char bytes[FUSE_MIN_READ_BUFFER];
	} request;
	struct fuse_init_out init = {.major = FUSE_KERNEL_VERSION, .minor = 31, .max_write = PAGE};
	struct fuse_attr_out file = {.attr_valid = 3600, .attr = {.size = PAGE, .mode = S_IFREG}};
	struct fuse_open_out opened = {0};

	while (read(device, &request, sizeof(request)) > 0) {
		if (request.header.opcode == FUSE_INIT)
			reply(device, &request.header, 0, &init, sizeof(init));
		else if (request.header.opcode == FUSE_GETATTR)
			reply(device, &request.header, 0, &file, sizeof(file));
		else if (request.header.opcode == FUSE_OPEN)
			reply(device, &request.header, 0, &opened, sizeof(opened));
		else if (request.header.opcode != FUSE_READ &&
			 request.header.opcode != FUSE_INTERRUPT)
			reply(device, &request.header, -ENOSYS, NULL, 0);
	}
	_exit(0);
}

static void map_stuck_page(void)
{
	int device = open("/dev/fuse", O_RDWR);
	char options[80];

	snprintf(options, sizeof(options), "fd=%d,rootmode=100000,user_id=0,group_id=0", device);
	if (close(creat("stuck", 0600)) || mount("stuck", "stuck", "fuse", 0, options))
		err(1, "mount");
	if (!fork())
		serve(device);
	close(device);

	int file = open("stuck", O_RDONLY);

	stuck_page = mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, file, 0);
	/* The kernel takes the file to be empty until it has asked. */
	if (stuck_page == MAP_FAILED || fstat(file, &(struct stat){0}) ||
	    umount2("stuck", MNT_DETACH) || unlink("stuck"))
		err(1, "mmap");
}

__attribute__((noinline)) static void *bystander(void *name)
{
	prctl(PR_SET_NAME, name);
	while (stuck_page)
		pause();
	return NULL;
}

static void *on_stuck_page(void *name)
{
	*(void *volatile *)__builtin_frame_address(0) = stuck_page;
	bystander(name);
	_exit(0);
}

/* Unlike a page fault, this keeps the lock while it waits. */
static void *reader(void *name)
{
	char byte;

	prctl(PR_SET_NAME, name);
	_exit(pread(open("/proc/self/mem", O_RDONLY), &byte, 1, (off_t)stuck_page) < 0);
}

static void *mapper(void *name)
{
	prctl(PR_SET_NAME, name);
	usleep(2 * SETTLE_US);
	_exit(mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED);
}

/* The stacks are below the stuck page, since a walk only goes up. */
static void start(void *(*function)(void *), const char *name)
{
	static char stacks[4][256 << 10] __attribute__((aligned(PAGE)));
	static int count;
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstack(&attributes, stacks[count++], sizeof(*stacks));
	if (pthread_create(&thread, &attributes, function, (void *)name))
		errx(1, "no thread");
}

int main(int argc, char **argv)
{
	/* Once the lock is stuck, a page fault could hang too. */
	mlockall(MCL_CURRENT);
	map_stuck_page();
	start(on_stuck_page, "on_stuck_page");
	start(bystander, "bystander");
	if (argc > 1 && !strcmp(argv[1], "lock")) {
		start(mapper, "mapper");
		usleep(SETTLE_US);
		start(reader, "reader");
	}
	usleep(3 * SETTLE_US);
	if (write(STDOUT_FILENO, "hung\n", 5) > 0)
		pause();
	return 1;
}
