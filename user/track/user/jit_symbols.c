#include "track/user/jit_symbols.h"

#include "resolve/elf/untrusted_file.h"
#include "resolve/process/perf_map.h"
#include "track/user/procfs.h"

#include <fcntl.h>
#include <sys/stat.h>

#define MAX_FILE_SIZE (4 * (uint64_t)GIB)
#define CHUNK_SIZE (64 * KIB)
/* File times come from a clock that lags by up to a tick. */
#define FILE_CLOCK_LAG_NS (10 * NS_PER_MS)
#define RETRY_NS (10 * NS_PER_MS)
/*
 * Nothing is drained while a map is read. Large maps together get one part in READING_SHARE of
 * the time, and READING_BURST_NS at a stretch. A small addition is always read.
 */
#define READING_SHARE 4
#define READING_BURST_NS (250 * NS_PER_MS)
#define SMALL_ADDITION (4 * CHUNK_SIZE)

struct jit_symbols {
	struct jit_context *context;
	struct process_identity identity;
	uint64_t identified_ns;
	struct jit_origin origin;
	int folder, fd;
	struct perf_map *map;
	struct file_mark consumed;
	uint64_t current_until_ns;
	bool is_behind; /* an unread line may displace any that we have */
};

static int locate_tmp(pid_t pid)
{
	AUTO_CLOSE int root = procfs_locate(pid, "root");

	return root < 0 ? -1 : untrusted_locate(root, "/tmp", true);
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
	close_at_exit(&symbols->folder);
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

/* Anyone can write to /tmp. */
static int open_file(struct jit_symbols *symbols)
{
	char name[sizeof("perf--2147483648.map")];
	struct stat status;

	snprintf(name, sizeof(name), "perf-%d.map", symbols->identity.own_pid);

	AUTO_CLOSE int located = untrusted_locate(symbols->folder, name, false);

	if (located < 0 || fstat(located, &status) || status.st_nlink > 1 ||
	    (status.st_uid && !is_owner(symbols, status.st_uid)))
		return -1;
	return untrusted_reopen(located);
}

static struct file_mark mark_at(int fd, ino_t inode, off_t offset)
{
	struct file_mark mark = {inode, offset};
	off_t size = MIN(offset, FILE_MARK_SIZE);

	if (pread(fd, mark.tail, (size_t)size, offset - size) != size)
		memset(mark.tail, 0, sizeof(mark.tail));
	return mark;
}

static bool mark_holds(const struct file_mark *mark, int fd, const struct stat *status)
{
	struct file_mark now = mark_at(fd, status->st_ino, mark->offset);

	return mark->inode == now.inode && mark->offset <= status->st_size &&
	       memcmp(mark->tail, now.tail, sizeof(now.tail)) == 0;
}

static bool was_last_written_before(const struct stat *status, uint64_t unix_ns)
{
	return timespec_ns(status->st_mtim) + FILE_CLOCK_LAG_NS < unix_ns;
}

/* Some file systems do not say, and get the benefit of the doubt unless the file is contested. */
static bool was_created_since(int fd, uint64_t unix_ns, bool is_contested)
{
	struct statx status;

	if (statx(fd, "", AT_EMPTY_PATH, STATX_BTIME, &status) || !(status.stx_mask & STATX_BTIME))
		return !is_contested;
	return (uint64_t)status.stx_btime.tv_sec * NS_PER_SECOND + status.stx_btime.tv_nsec +
		       (is_contested ? 0 : FILE_CLOCK_LAG_NS) >=
	       unix_ns;
}

static void warn_of_age(struct jit_symbols *symbols)
{
	if (!symbols->context->warned_of_age)
		warnings_add(
			symbols->context->warnings,
			"/tmp/perf-%d.map is older than the program of process %d, so the lines "
			"that it already has are not used; delete such files before a program "
			"starts",
			symbols->identity.own_pid, symbols->identity.pid);
	symbols->context->warned_of_age = true;
}

/* The offset from which the lines of a file that was just opened are surely this program's. */
static off_t first_own_line(struct jit_symbols *symbols, const struct stat *status)
{
	const struct jit_origin *origin = &symbols->origin;
	uint64_t start_ns = origin->unix_ns ?: process_start_unix_ns(&symbols->identity);

	if (was_last_written_before(status, start_ns))
		return status->st_size;
	if (origin->earlier.offset && !mark_holds(&origin->earlier, symbols->fd, status))
		return 0;
	if (origin->is_exact)
		return origin->earlier.offset;
	if (!status->st_size || was_created_since(symbols->fd, start_ns, origin->is_contested))
		return 0;
	/* An old file with new lines. Most runtimes empty it first, but those that append do not.
	 */
	if (!origin->is_contested &&
	    procfs_writes_in_place(symbols->identity.pid, status->st_dev, status->st_ino))
		return 0;
	warn_of_age(symbols);
	return status->st_size;
}

static void start_over(struct jit_symbols *symbols, const struct stat *status, off_t offset)
{
	perf_map_free(TAKE(symbols->map));
	symbols->consumed = mark_at(symbols->fd, status->st_ino, offset);
}

/* A file that was deleted still serves, until another takes its name. */
static bool open_newest_file(struct jit_symbols *symbols, struct stat *status)
{
	bool is_open = symbols->fd >= 0 && fstat(symbols->fd, status) == 0;

	if (is_open && status->st_nlink)
		return true;

	AUTO_CLOSE int fd = open_file(symbols);

	if (fd < 0 || fstat(fd, status))
		return is_open;
	close_file(symbols);
	symbols->fd = take_fd(&fd);
	start_over(symbols, status, first_own_line(symbols, status));
	return true;
}

struct jit_symbols *jit_symbols_new(struct jit_context *context, pid_t tid, uint64_t unix_ns,
				    const struct jit_origin *origin)
{
	AUTO_CLOSE int folder = locate_tmp(tid);
	struct process_identity identity;
	struct stat status;

	if (folder < 0 || !procfs_read_identity(tid, &identity) ||
	    process_start_unix_ns(&identity) > unix_ns)
		return NULL;

	struct jit_symbols *symbols = malloc(sizeof(*symbols));

	if (!symbols)
		return NULL;
	*symbols = (struct jit_symbols){
		context, identity, clock_ns(CLOCK_MONOTONIC), *origin, .folder = take_fd(&folder),
		.fd = -1};
	/* At once: the sooner an old file is seen, the fewer new lines are skipped with it. */
	open_newest_file(symbols, &status);
	return symbols;
}

static bool read_chunk(struct jit_symbols *symbols, off_t end)
{
	char chunk[CHUNK_SIZE];
	off_t *offset = &symbols->consumed.offset;
	ssize_t got =
		pread(symbols->fd, chunk, MIN(sizeof(chunk), (size_t)(end - *offset)), *offset);

	if (got <= 0 || (!symbols->map && !(symbols->map = perf_map_new())))
		return false;
	perf_map_feed(symbols->map, chunk, (size_t)got);
	*offset += got;
	return true;
}

static bool read_rationed_chunk(struct jit_symbols *symbols, off_t end)
{
	struct jit_context *context = symbols->context;
	uint64_t now = clock_ns(CLOCK_MONOTONIC);

	if (context->paid_until_ns > now + (READING_SHARE - 1) * READING_BURST_NS) {
		if (!context->warned_of_size)
			warnings_add(
				context->warnings,
				"the perf map of process %d is too large to read at once, so its "
				"generated code has no names until that is done",
				symbols->identity.pid);
		context->warned_of_size = true;
		return false;
	}

	bool was_read = read_chunk(symbols, end);

	context->paid_until_ns = MAX(context->paid_until_ns, now) +
				 (clock_ns(CLOCK_MONOTONIC) - now) * READING_SHARE;
	return was_read;
}

static void read_additions(struct jit_symbols *symbols, const struct stat *status)
{
	struct file_mark *consumed = &symbols->consumed;
	off_t end = status->st_size;

	if (!mark_holds(consumed, symbols->fd, status))
		start_over(symbols, status, 0);

	bool is_small = (size_t)(end - consumed->offset) <= SMALL_ADDITION;

	while ((uint64_t)end <= MAX_FILE_SIZE && consumed->offset < end)
		if (!(is_small ? read_chunk : read_rationed_chunk)(symbols, end))
			break;
	symbols->is_behind = consumed->offset < end;
	*consumed = mark_at(symbols->fd, status->st_ino, consumed->offset);
}

static void catch_up(struct jit_symbols *symbols)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);
	struct stat status;
	bool is_open = open_newest_file(symbols, &status);

	if (is_open)
		read_additions(symbols, &status);
	symbols->current_until_ns =
		is_open && !symbols->is_behind ? now : clock_ns(CLOCK_MONOTONIC) + RETRY_NS;
}

struct jit_origin jit_symbols_end(struct jit_symbols *symbols, uint64_t unix_ns)
{
	struct jit_origin next = {unix_ns};
	struct stat status;

	next.is_contested = open_newest_file(symbols, &status);
	next.is_exact = next.is_contested && was_last_written_before(&status, unix_ns);
	next.earlier = symbols->consumed;
	if (next.is_exact) {
		next.earlier = mark_at(symbols->fd, status.st_ino, status.st_size);
		read_additions(symbols, &status);
	} else {
		/* Whose the unread lines are, and so what they displace, cannot be known. */
		perf_map_free(TAKE(symbols->map));
	}
	symbols->current_until_ns = UINT64_MAX;
	close_file(symbols);
	close(take_fd(&symbols->folder));
	return next;
}

bool jit_symbols_outlasted(const struct jit_symbols *symbols, uint64_t time_ns)
{
	const struct process_identity *then = &symbols->identity;
	struct process_identity now;

	return symbols->identified_ns < time_ns && procfs_read_identity(then->pid, &now) &&
	       now.start_ticks == then->start_ticks && now.layout == then->layout;
}

const char *jit_symbols_find(struct jit_symbols *symbols, uint64_t address, uint64_t time_ns,
			     uint64_t *offset)
{
	if (time_ns >= symbols->current_until_ns)
		catch_up(symbols);
	return symbols->map && !symbols->is_behind ? perf_map_find(symbols->map, address, offset)
						   : NULL;
}
