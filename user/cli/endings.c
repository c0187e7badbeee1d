#include "cli/endings.h"

#include "util/scope.h"

#include <poll.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/pidfd.h>
#include <sys/signalfd.h>

static bool is_readable(int fd)
{
	return poll(&(struct pollfd){fd, POLLIN}, 1, 0) > 0;
}

static bool task_exists(pid_t id)
{
	return kill(id, 0) == 0 || errno != ESRCH;
}

static bool watch(struct endings *endings, int fd, struct error *err)
{
	if (endings->epoll_fd < 0)
		endings->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	return (endings->epoll_fd >= 0 && fd >= 0 &&
		!epoll_ctl(endings->epoll_fd, EPOLL_CTL_ADD, fd, &(struct epoll_event){EPOLLIN})) ||
	       error_errno(err, "cannot watch for the end of the run");
}

static bool watch_process(struct endings *endings, pid_t pid, bool ends_run, struct error *err)
{
	AUTO_CLOSE int fd = pidfd_open(pid, 0);

	if (fd < 0 && !task_exists(pid))
		return error_set(err, "no process %d; it may have exited (see 'ps -e')", pid);
	if (fd < 0 && (errno == EINVAL || errno == ENOENT))
		return error_set(err, "%d is a thread, not a process; use --tid %d", pid, pid);
	if (fd >= 0 && is_readable(fd))
		return error_set(err, "process %d has exited; choose a running one", pid);
	if (!ends_run)
		return true;
	if (!watch(endings, fd, err))
		return false;
	if (!VEC_PUSH(&endings->process_fds, fd))
		return error_no_memory(err);
	take_fd(&fd);
	return true;
}

bool endings_watch_targets(struct endings *endings, const struct target_config *targets,
			   struct error *err)
{
	VEC_FOR_EACH(tid, &targets->tids)
		if (!task_exists(*tid))
			return error_set(err, "no thread %d; it may have exited (see 'ps -eL')",
					 *tid);
	VEC_FOR_EACH(pid, &targets->pids)
		if (!watch_process(endings, *pid, !targets->command, err))
			return false;
	endings->threads = targets->command ? NULL : &targets->tids;
	endings->has_targets = targets->command || targets->pids.count || targets->tids.count;
	return !targets->command || watch_process(endings, targets->command, true, err);
}

bool endings_watch_signals(struct endings *endings, struct error *err)
{
	struct sigaction hangup;
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	/* A blocked signal arrives even if it is ignored, which would defeat nohup. */
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
		sigaddset(&signals, SIGHUP);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	endings->signal_fd = signalfd(-1, &signals, SFD_CLOEXEC);
	return watch(endings, endings->signal_fd, err);
}

void endings_close(struct endings *endings)
{
	VEC_FOR_EACH(fd, &endings->process_fds)
		close(*fd);
	VEC_FREE(&endings->process_fds);
	close_at_exit(&endings->signal_fd);
	close_at_exit(&endings->epoll_fd);
}

static bool any_thread_exists(const id_list *threads)
{
	VEC_FOR_EACH(tid, threads)
		if (task_exists(*tid))
			return true;
	return false;
}

bool endings_reached(struct endings *endings)
{
	size_t running = 0;

	VEC_FOR_EACH(fd, &endings->process_fds) {
		if (is_readable(*fd))
			close(*fd);
		else
			endings->process_fds.items[running++] = *fd;
	}
	endings->process_fds.count = running;
	return is_readable(endings->signal_fd) ||
	       (endings->has_targets && !running &&
		!(endings->threads && any_thread_exists(endings->threads)));
}
