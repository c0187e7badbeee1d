#include "track/user/jit_symbols.h"

#include "resolve/elf/untrusted_file.h"
#include "resolve/process/perf_map.h"
#include "track/user/procfs.h"

#include <fcntl.h>
#include <sys/stat.h>

#define MAX_FILE_SIZE (4 * (uint64_t)GIB)
#define CHUNK_SIZE (64 * KIB)
#define TAIL_SIZE 64
/* File times come from a clock that lags by up to a tick. */
#define FILE_CLOCK_LAG_NS (10 * NS_PER_MS)
#define OPEN_RETRY_NS (10 * NS_PER_MS)

struct jit_symbols {
	struct process_identity identity;
	int folder, fd;
	struct perf_map *map;
	uint64_t current_until_ns;
	off_t consumed;
	char tail[TAIL_SIZE]; /* the last bytes consumed, by which a rewritten file is told */
};

static int locate_tmp(pid_t pid)
{
	AUTO_CLOSE int root = procfs_locate(pid, "root");

	return root < 0 ? -1 : untrusted_locate(root, "/tmp", true);
}

struct jit_symbols *jit_symbols_new(pid_t tid, uint64_t unix_ns)
{
	AUTO_CLOSE int folder = locate_tmp(tid);
	struct process_identity identity;

	if (folder < 0 || !procfs_read_identity(tid, &identity) ||
	    process_start_unix_ns(&identity) > unix_ns)
		return NULL;

	struct jit_symbols *symbols = malloc(sizeof(*symbols));

	if (symbols)
		*symbols = (struct jit_symbols){identity, .folder = take_fd(&folder), .fd = -1};
	return symbols;
}

static void close_file(struct jit_symbols *symbols)
{
	close_at_exit(&symbols->fd);
	symbols->fd = -1;
}

void jit_symbols_free(struct jit_symbols *symbols)
{
	if (!symbols)
		return;
	close_file(symbols);
	close(symbols->folder);
	perf_map_free(symbols->map);
	free(symbols);
}

/* It may have given up root since we first looked. */
static bool is_owner(struct jit_symbols *symbols, uid_t user)
{
	struct process_identity now;

	if (user != symbols->identity.owner && procfs_read_identity(symbols->identity.pid, &now) &&
	    now.start_ticks == symbols->identity.start_ticks)
		symbols->identity.owner = now.owner;
	return user == symbols->identity.owner;
}

/* Anyone can write to /tmp, and earlier processes with this pid have left their files there. */
static int open_file(struct jit_symbols *symbols)
{
	char name[sizeof("perf--2147483648.map")];
	struct stat status;

	snprintf(name, sizeof(name), "perf-%d.map", symbols->identity.own_pid);

	AUTO_CLOSE int located = untrusted_locate(symbols->folder, name, false);

	if (located < 0 || fstat(located, &status) || status.st_nlink > 1 ||
	    (status.st_uid && !is_owner(symbols, status.st_uid)) ||
	    timespec_ns(status.st_mtim) + FILE_CLOCK_LAG_NS <
		    process_start_unix_ns(&symbols->identity))
		return -1;
	return untrusted_reopen(located);
}

static bool read_tail(const struct jit_symbols *symbols, char tail[TAIL_SIZE])
{
	off_t size = MIN(symbols->consumed, TAIL_SIZE);

	memset(tail, 0, TAIL_SIZE);
	return pread(symbols->fd, tail, (size_t)size, symbols->consumed - size) == size;
}

static bool was_rewritten(const struct jit_symbols *symbols)
{
	char tail[TAIL_SIZE];

	return !read_tail(symbols, tail) || memcmp(tail, symbols->tail, TAIL_SIZE) != 0;
}

static void read_additions(struct jit_symbols *symbols, off_t size)
{
	char chunk[CHUNK_SIZE];

	if (!symbols->map || was_rewritten(symbols)) {
		perf_map_free(symbols->map);
		symbols->map = perf_map_new();
		symbols->consumed = 0;
	}
	/* What we have would go stale, with no later lines to displace it. */
	if ((uint64_t)size > MAX_FILE_SIZE)
		perf_map_free(TAKE(symbols->map));
	while (symbols->map && symbols->consumed < size) {
		ssize_t got = pread(symbols->fd, chunk, sizeof(chunk), symbols->consumed);

		if (got <= 0)
			break;
		perf_map_feed(symbols->map, chunk, (size_t)got);
		symbols->consumed += got;
	}
	read_tail(symbols, symbols->tail);
}

/* A file that was deleted still serves, until another takes its name. */
static void open_newest_file(struct jit_symbols *symbols)
{
	struct stat status;

	if (symbols->fd >= 0 && fstat(symbols->fd, &status) == 0 && status.st_nlink)
		return;

	int fd = open_file(symbols);

	if (fd < 0)
		return;
	close_file(symbols);
	perf_map_free(TAKE(symbols->map));
	symbols->fd = fd;
}

static void catch_up(struct jit_symbols *symbols)
{
	symbols->current_until_ns = clock_ns(CLOCK_MONOTONIC);
	open_newest_file(symbols);
	if (symbols->fd >= 0)
		read_additions(symbols, lseek(symbols->fd, 0, SEEK_END));
	else
		symbols->current_until_ns += OPEN_RETRY_NS;
}

const char *jit_symbols_find(struct jit_symbols *symbols, uint64_t address, uint64_t time_ns,
			     uint64_t *offset)
{
	if (time_ns >= symbols->current_until_ns)
		catch_up(symbols);
	return symbols->map ? perf_map_find(symbols->map, address, offset) : NULL;
}
