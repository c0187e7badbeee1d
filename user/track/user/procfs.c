#include "track/user/procfs.h"

#include "util/basics.h"
#include "util/files.h"
#include "util/line_reader.h"
#include "util/patient_open.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#define PROC_PATH_SIZE 96
/* A status file lists up to 65,536 groups. */
#define MAX_STATUS_SIZE MIB
#define MAPS_LIMITS ((struct line_limits){.line_bytes = MIB, .total_bytes = GIB})

/* Fields of /proc/PID/stat, as proc(5) numbers them. */
enum {
	STAT_STATE = 3,
	STAT_START_TIME = 22,
	STAT_START_CODE = 26,
	STAT_START_STACK = 28,
};

DEFINE_AUTO(DIR *, closedir)

struct proc_path {
	char text[PROC_PATH_SIZE];
};

static struct proc_path path_of(pid_t pid, const char *name)
{
	struct proc_path path;

	snprintf(path.text, sizeof(path.text), "/proc/%d/%s", pid, name);
	return path;
}

static bool list_numbers(const char *path, pid_list *numbers)
{
	AUTO(closedir) DIR *folder = opendir(path);

	for (const struct dirent *entry; folder && (entry = readdir(folder));) {
		pid_t number = (pid_t)strtol(entry->d_name, NULL, 10);

		if (number > 0 && !VEC_PUSH(numbers, number))
			return false;
	}
	return true;
}

bool procfs_list_processes(pid_list *pids)
{
	return list_numbers("/proc", pids);
}

bool procfs_list_threads(pid_t pid, pid_list *tids)
{
	return list_numbers(path_of(pid, "task").text, tids);
}

int procfs_locate(pid_t pid, const char *name)
{
	return open(path_of(pid, name).text, O_PATH | O_CLOEXEC);
}

/* The last of the numbers on the line that starts with `label`, or -1. */
static long last_number_of(const char *status, const char *label)
{
	const char *line = strstr(status, label);

	if (!line)
		return -1;

	const char *tab = memrchr(line + 1, '\t', strcspn(line + 1, "\n"));

	return tab ? strtol(tab + 1, NULL, 10) : -1;
}

static char *read_whole(const char *path)
{

	return file_read(path, MAX_STATUS_SIZE, NULL, IGNORE_ERROR);
}

bool procfs_is_ours(void)
{
	AUTO_FREE char *status = read_whole("/proc/self/status");
	char only_our_pid[PROC_PATH_SIZE];

	snprintf(only_our_pid, sizeof(only_our_pid), "\nNStgid:\t%d\n", getpid());
	return status && (strstr(status, only_our_pid) || !strstr(status, "\nNStgid:"));
}

static bool read_stat(struct process_identity *identity)
{
	AUTO_FREE char *stat = read_whole(path_of(identity->pid, "stat").text);
	const char *at = stat ? strrchr(stat, ')') : NULL;

	identity->layout = 0;
	for (int field = STAT_STATE; at && field <= STAT_START_STACK; field++) {
		at = strchr(at + 1, ' ');

		uint64_t number = at ? strtoull(at, NULL, 10) : 0;

		if (field == STAT_START_TIME)
			identity->start_ticks = number;
		if (field >= STAT_START_CODE)
			identity->layout = identity->layout * 31 + number;
	}
	return at;
}

bool procfs_read_identity(pid_t pid, struct process_identity *identity)
{
	AUTO_FREE char *status = read_whole(path_of(pid, "status").text);

	if (!status)
		return false;
	identity->pid = (pid_t)last_number_of(status, "\nTgid:");
	identity->own_pid = (pid_t)last_number_of(status, "\nNStgid:");
	identity->parent = (pid_t)last_number_of(status, "\nPPid:");
	identity->owner = (uid_t)last_number_of(status, "\nUid:");
	if (identity->own_pid < 0)
		identity->own_pid = identity->pid;
	return identity->pid > 0 && read_stat(identity);
}

uint64_t process_start_unix_ns(const struct process_identity *identity)
{
	uint64_t tick_ns = NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK);

	return clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_BOOTTIME) +
	       identity->start_ticks * tick_ns;
}

static bool is_written_in_place(pid_t pid, int fd, dev_t device, ino_t inode)
{
	char name[sizeof("fdinfo/-2147483648")];
	struct stat status;

	snprintf(name, sizeof(name), "fd/%d", fd);
	if (stat(path_of(pid, name).text, &status) || status.st_dev != device ||
	    status.st_ino != inode)
		return false;
	snprintf(name, sizeof(name), "fdinfo/%d", fd);

	AUTO_FREE char *info = read_whole(path_of(pid, name).text);
	const char *line = info ? strstr(info, "\nflags:") : NULL;
	long flags = line ? strtol(line + strlen("\nflags:"), NULL, 8) : O_RDONLY;

	return (flags & O_ACCMODE) != O_RDONLY && !(flags & O_APPEND);
}

bool procfs_writes_in_place(pid_t pid, dev_t device, ino_t inode)
{
	pid_list descriptors = {0};
	bool writes = false;

	list_numbers(path_of(pid, "fd").text, &descriptors);
	VEC_FOR_EACH(fd, &descriptors)
		writes = writes || is_written_in_place(pid, *fd, device, inode);
	VEC_FREE(&descriptors);
	return writes;
}

static enum maps_result read_maps_of_thread(pid_t tid, procfs_mapping_fn *handle, void *context)
{
	struct error err;
	struct proc_path path = path_of(tid, "maps");
	AUTO_CLOSE int copy = patient_copy(tid, path.text);

	if (copy < 0)
		return errno == ETIMEDOUT ? MAPS_HUNG : errno == EACCES ? MAPS_DENIED : MAPS_NONE;

	AUTO(line_reader_close)
	struct line_reader *lines = line_reader_from_fd(copy, path.text, MAPS_LIMITS, &err);
	enum maps_result result = MAPS_NONE;
	struct reported_mapping mapping;

	if (!lines)
		return MAPS_NONE;
	for (struct line line; line_reader_next(lines, &line); result = MAPS_READ)
		if (proc_maps_parse_line(line.text, &mapping) && !handle(context, tid, &mapping))
			return MAPS_STOPPED;
	return line_reader_finish(lines, &err) ? result : MAPS_NONE;
}

enum maps_result procfs_read_maps(pid_t pid, procfs_mapping_fn *handle, void *context)
{
	enum maps_result result = read_maps_of_thread(pid, handle, context);
	pid_list threads = {0};

	/* A leader that has ended before its threads shows nothing. */
	if (result == MAPS_NONE && !procfs_list_threads(pid, &threads))
		result = MAPS_STOPPED;
	for (size_t i = 0; result == MAPS_NONE && i < threads.count; i++)
		if (threads.items[i] != pid)
			result = read_maps_of_thread(threads.items[i], handle, context);
	VEC_FREE(&threads);
	return result;
}
