#include "track/user/jit_symbols.h"

#include "resolve/elf/untrusted_file.h"
#include "resolve/process/perf_map.h"
#include "track/user/procfs.h"

#include <fcntl.h>
#include <sys/stat.h>

/* File times come from a clock that lags by up to a tick. */
#define FILE_CLOCK_LAG_NS (10 * NS_PER_MS)
/* That lag, and the clock tick to which the start of a process is rounded down. */
#define START_TIME_SLACK_NS (20 * NS_PER_MS)

struct jit_symbols {
	struct jit_context *context;
	struct process_identity identity;
	uint64_t identified_ns;
	struct jit_origin origin;
	int folder, fd;
	struct perf_map *map;
	struct file_mark consumed;
	uint64_t current_until_ns;
	uint64_t read_unix_ns; /* all that is consumed had been written by then */
	uint64_t reading;
	off_t first_offset; /* of that reading */
	bool has_forked;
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
	symbols->first_offset = offset;
	symbols->reading++;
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
	char chunk[JIT_CHUNK_SIZE];
	off_t *offset = &symbols->consumed.offset;
	ssize_t got =
		pread(symbols->fd, chunk, MIN(sizeof(chunk), (size_t)(end - *offset)), *offset);

	if (got <= 0 || (!symbols->map && !(symbols->map = perf_map_new())))
		return false;
	perf_map_code(symbols->map)->keeps_history = symbols->has_forked;
	perf_map_feed(symbols->map, chunk, (size_t)got);
	*offset += got;
	return true;
}

static bool read_rationed_chunk(struct jit_symbols *symbols, off_t end)
{
	uint64_t since_ns = clock_ns(CLOCK_MONOTONIC);

	if (!jit_may_read(symbols->context, "the perf map", symbols->identity.pid))
		return false;

	bool was_read = read_chunk(symbols, end);

	jit_pay_for_reading(symbols->context, since_ns);
	return was_read;
}

static void read_additions(struct jit_symbols *symbols, const struct stat *status)
{
	struct file_mark *consumed = &symbols->consumed;
	off_t end = status->st_size;

	if (!mark_holds(consumed, symbols->fd, status))
		start_over(symbols, status, 0);

	bool is_small = (size_t)(end - consumed->offset) <= JIT_SMALL_ADDITION;

	while ((uint64_t)end <= JIT_MAX_FILE_SIZE && consumed->offset < end)
		if (!(is_small ? read_chunk : read_rationed_chunk)(symbols, end))
			break;
	symbols->read_unix_ns = clock_ns(CLOCK_REALTIME);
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
		is_open && !symbols->is_behind ? now : clock_ns(CLOCK_MONOTONIC) + JIT_RETRY_NS;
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

struct jit_fork jit_symbols_fork(struct jit_symbols *symbols, uint64_t unix_ns, bool saw_fork)
{
	struct stat status;

	if (!open_newest_file(symbols, &status) ||
	    was_created_since(symbols->fd, unix_ns + (saw_fork ? 0 : START_TIME_SLACK_NS), true))
		return (struct jit_fork){0};
	if (!mark_holds(&symbols->consumed, symbols->fd, &status))
		start_over(symbols, &status, 0);

	struct jit_fork fork = {symbols->reading, symbols->first_offset, status.st_size, !saw_fork};

	if (was_last_written_before(&status, unix_ns))
		fork.at_least = status.st_size;
	else if (symbols->read_unix_ns < unix_ns)
		fork.at_least = symbols->consumed.offset;
	if (!saw_fork && timespec_ns(status.st_mtim) > unix_ns + START_TIME_SLACK_NS)
		return (struct jit_fork){0};
	symbols->has_forked = true;
	return fork;
}

struct jit_match jit_symbols_find_at_fork(struct jit_symbols *symbols, uint64_t address,
					  const struct jit_fork *fork, bool is_inherited)
{
	if (symbols->reading == fork->reading && symbols->consumed.offset < fork->at_most &&
	    (!symbols->is_behind || clock_ns(CLOCK_MONOTONIC) >= symbols->current_until_ns) &&
	    symbols->fd >= 0)
		catch_up(symbols);
	if (!symbols->map || symbols->reading != fork->reading ||
	    symbols->consumed.offset < fork->at_most)
		return (struct jit_match){0};

	struct jit_match match = jit_code_find(perf_map_code(symbols->map), address,
					       (uint64_t)(fork->at_least - symbols->first_offset),
					       (uint64_t)(fork->at_most - symbols->first_offset));

	return match.is_late && !is_inherited && !fork->is_past ? (struct jit_match){0} : match;
}

const char *jit_symbols_find(struct jit_symbols *symbols, uint64_t address, uint64_t time_ns,
			     uint64_t *offset)
{
	if (time_ns >= symbols->current_until_ns)
		catch_up(symbols);
	return symbols->map && !symbols->is_behind ? perf_map_find(symbols->map, address, offset)
						   : NULL;
}
