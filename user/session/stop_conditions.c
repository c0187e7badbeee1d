#include "session/stop_conditions.h"

#include "util/basics.h"
#include "util/files.h"
#include "util/process_fd.h"
#include "util/scope.h"
#include "util/text.h"

#include <dirent.h>
#include <poll.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>

/* sudo and timeout(1) can deliver one signal twice. */
#define REPEAT_IS_MEANT_NS (2 * NS_PER_SECOND)

#define SURVIVORS_NAMED 3

/* The eventfd that the handler wakes the run through, and when it first did. */
static int signal_event_fd = -1;
static _Atomic uint64_t signalled_ns;

static bool is_readable(int fd)
{
	return poll(&(struct pollfd){fd, POLLIN}, 1, 0) > 0;
}

static bool task_exists(pid_t id)
{
	return kill(id, 0) == 0 || errno != ESRCH;
}

static bool thread_runs(pid_t tid)
{
	struct error ignored;
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/stat", tid);

	AUTO_FREE char *status = file_read(path, 4 * KIB, NULL, &ignored);
	const char *after_name = status ? strrchr(status, ')') : NULL;

	return after_name ? !starts_with(after_name, ") Z") : task_exists(tid);
}

static bool watch(struct stop_conditions *conditions, int fd, struct error *err)
{
	if (conditions->epoll_fd < 0)
		conditions->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	return (conditions->epoll_fd >= 0 && fd >= 0 &&
		!epoll_ctl(conditions->epoll_fd, EPOLL_CTL_ADD, fd,
			   &(struct epoll_event){EPOLLIN})) ||
	       error_errno(err, "cannot watch for the end of the run");
}

static bool watch_process(struct stop_conditions *conditions, pid_t pid, bool ends_run,
			  struct error *err)
{
	AUTO_CLOSE int fd = process_fd(pid);

	if (fd < 0 && !task_exists(pid))
		return error_set(err, "no process %d; it may have exited (see 'ps -e')", pid);
	if (fd < 0 && (errno == EINVAL || errno == ENOENT))
		return error_set(err, "%d is a thread, not a process; use --tid %d", pid, pid);
	if (fd >= 0 && is_readable(fd))
		return error_set(err, "process %d has exited; choose a running one", pid);
	if (!ends_run)
		return true;
	if (!watch(conditions, fd, err))
		return false;
	if (!VEC_PUSH(&conditions->process_fds, fd))
		return error_no_memory(err);
	take_fd(&fd);
	return true;
}

bool stop_conditions_watch_targets(struct stop_conditions *conditions,
				   const struct target_config *targets, struct error *err)
{
	VEC_FOR_EACH(tid, &targets->tids)
		if (!thread_runs(*tid))
			return error_set(err, "no thread %d; it may have exited (see 'ps -eL')",
					 *tid);
	VEC_FOR_EACH(pid, &targets->pids)
		if (!watch_process(conditions, *pid, !targets->command, err))
			return false;
	conditions->threads = targets->command ? NULL : &targets->tids;
	conditions->has_targets = targets->command || targets->pids.count || targets->tids.count;
	return !targets->command || watch_process(conditions, targets->command, true, err);
}

/* The first signal ends the run. A later one ends the process, in case an output is stuck. */
static void on_signal(int number)
{
	int saved_errno = errno;
	uint64_t now = clock_ns(CLOCK_MONOTONIC);

	if (!signalled_ns) {
		signalled_ns = now;
		eventfd_write(signal_event_fd, 1);
	} else if (now - signalled_ns > REPEAT_IS_MEANT_NS) {
		signal(number, SIG_DFL);
		raise(number);
	}
	errno = saved_errno;
}

bool stop_conditions_watch_signals(struct stop_conditions *conditions, struct error *err)
{
	struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART}, hangup;

	if (signal_event_fd < 0)
		signal_event_fd = eventfd(0, EFD_CLOEXEC);
	if (!watch(conditions, signal_event_fd, err))
		return false;
	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);
	/* Under nohup, SIGHUP stays ignored. */
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
		sigaction(SIGHUP, &action, NULL);
	return true;
}

void stop_conditions_close(struct stop_conditions *conditions)
{
	VEC_FOR_EACH(fd, &conditions->process_fds)
		close(*fd);
	VEC_FREE(&conditions->process_fds);
	close_at_exit(&conditions->epoll_fd);
}

static bool any_thread_runs(const id_list *threads, const struct profile_bpf *bpf)
{
	VEC_FOR_EACH(tid, threads)
		if (thread_runs(*tid))
			return true;
	return targets_thread_was_renumbered(bpf);
}

bool stop_conditions_reached(struct stop_conditions *conditions, const struct profile_bpf *bpf)
{
	size_t running = 0;

	VEC_FOR_EACH(fd, &conditions->process_fds) {
		if (is_readable(*fd))
			close(*fd);
		else
			conditions->process_fds.items[running++] = *fd;
	}
	conditions->process_fds.count = running;
	return signalled_ns ||
	       (conditions->has_targets && !running &&
		!(conditions->threads && any_thread_runs(conditions->threads, bpf)));
}

static void name_if_running(pid_t pid, struct name_list *names)
{
	AUTO_CLOSE int fd = process_fd(pid);
	struct error ignored;
	char text[64];

	snprintf(text, sizeof(text), "/proc/%d/comm", pid);

	AUTO_FREE char *comm = file_read(text, KIB, NULL, &ignored);

	if (fd < 0 || is_readable(fd) || !comm || !*comm)
		return;
	snprintf(text, sizeof(text), "%.*s-%d", (int)strlen(comm) - 1, comm, pid);
	text_make_printable(text);
	name_list_add(names, text);
}

void stop_conditions_warn_of_survivors(const struct profile_bpf *bpf, const char *command,
				       const struct warnings *warnings)
{
	struct name_list names = {.limit = SURVIVORS_NAMED};
	DIR *processes = opendir("/proc");

	if (!processes)
		return;
	for (const struct dirent *entry; (entry = readdir(processes));) {
		pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);

		if (pid > 0 && targets_has_descendant(bpf, pid))
			name_if_running(pid, &names);
	}
	closedir(processes);
	if (names.count)
		warnings_add(warnings,
			     "the run ends with '%s', but it left %s still running; to profile a "
			     "daemon, keep it in the foreground, or use --pid or --cgroup",
			     command, name_list_finish(&names));
}
