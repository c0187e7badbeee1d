#include "session/child.h"

#include "util/caller.h"
#include "util/process_fd.h"
#include "util/scope.h"

#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>

#define GRACE_MS 5000
#define SIGNALLED_STATUS 128

static _Noreturn void wait_then_exec(int channel, char **command)
{
	WITH_CALLER_RIGHTS;
	char go;

	if (TEMP_FAILURE_RETRY(read(channel, &go, sizeof(go))) == sizeof(go)) {
		execvp(command[0], command);
		send(channel, &errno, sizeof(errno), MSG_NOSIGNAL);
	}
	_exit(ERROR_FAILURE);
}

bool child_fork(struct child *child, char **command, struct error *err)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return error_errno(err, "cannot start '%s'", command[0]);

	AUTO_CLOSE int ours = ends[0];
	AUTO_CLOSE int theirs = ends[1];
	pid_t pid = fork();

	if (pid < 0)
		return error_errno(err, "cannot start '%s'", command[0]);
	if (!pid) {
		close(ours);
		wait_then_exec(theirs, command);
	}
	/* If it is ignored, the kernel throws the exit status away. */
	signal(SIGCHLD, SIG_DFL);
	*child = (struct child){pid, take_fd(&ours), command[0]};
	return true;
}

bool child_release(struct child *child, struct error *err)
{
	int failure = 0;

	if (send(child->channel, "", 1, MSG_NOSIGNAL) < 0 ||
	    TEMP_FAILURE_RETRY(read(child->channel, &failure, sizeof(failure))) < 0)
		return error_errno(err, "cannot start '%s'", child->name);
	if (failure == ENOENT)
		return error_set(err, "no command '%s'; check its name and PATH", child->name);
	errno = failure;
	return !failure || error_errno(err, "cannot run '%s'", child->name);
}

static int as_a_shell_would(int status)
{
	return WIFSIGNALED(status) ? SIGNALLED_STATUS + WTERMSIG(status) : WEXITSTATUS(status);
}

static int terminate(pid_t pid)
{
	AUTO_CLOSE int fd = process_fd(pid);
	int signal_sent = SIGTERM, status = 0;

	kill(pid, signal_sent);
	if (TEMP_FAILURE_RETRY(poll(&(struct pollfd){fd, POLLIN}, 1, GRACE_MS)) != 1) {
		signal_sent = SIGKILL;
		kill(pid, signal_sent);
	}
	waitpid(pid, &status, 0);
	status = as_a_shell_would(status);
	return status == SIGNALLED_STATUS + signal_sent ? 0 : status;
}

/* The caller's shell cannot say so. A terminal or a pipe signals us too, which is no news. */
static void warn_if_killed(const struct child *child, int status, const struct warnings *warnings)
{
	int number = WIFSIGNALED(status) ? WTERMSIG(status) : 0;

	if (number && number != SIGINT && number != SIGTERM && number != SIGHUP &&
	    number != SIGPIPE)
		warnings_add(warnings, "'%s' was ended by signal %d (%s)", child->name, number,
			     strsignal(number));
}

int child_finish(struct child *child, const struct warnings *warnings)
{
	pid_t pid = child->pid;
	int status = 0;

	if (!pid)
		return 0;
	child->pid = 0;
	close(child->channel);
	if (!waitpid(pid, &status, WNOHANG))
		return terminate(pid);
	warn_if_killed(child, status, warnings);
	return as_a_shell_would(status);
}
