#include "cli/trial_run.h"

#include "cli/commands.h"
#include "util/basics.h"
#include "util/line_reader.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>

#define MOST_WORDS 16
#define SPEAKER "kprobe-prof: "

static _Noreturn void record_briefly(const char *options, int messages)
{
	char line[256], *rest = line, *words[MOST_WORDS + 1] = {0};
	int count = 0, nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);

	snprintf(line, sizeof(line), "kprobe-prof --duration 1ms %s", options);
	while (rest && count < MOST_WORDS)
		words[count++] = strsep(&rest, " ");
	if (dup2(messages, STDERR_FILENO) < 0 || dup2(nowhere, STDOUT_FILENO) < 0)
		_exit(ERROR_FAILURE);
	_exit(record_main(count, words));
}

static void keep_last_message(int messages, struct error *err)
{
	struct line_limits limits = {.line_bytes = 4 * KIB, .total_bytes = MIB};
	AUTO(line_reader_close)
	struct line_reader *lines = line_reader_from_fd(messages, "a trial", limits, err);
	struct line line;

	while (lines && line_reader_next(lines, &line))
		if (starts_with(line.text, SPEAKER))
			error_set(err, "%s", line.text + strlen(SPEAKER));
}

/* In a child, because a run takes over signals and limits, and speaks on standard error. */
bool trial_run(const char *options, struct error *err)
{
	int ends[2], status;

	signal(SIGCHLD, SIG_DFL);
	if (fflush(stdout) || pipe2(ends, O_CLOEXEC))
		return error_errno(err, "cannot start a trial");

	pid_t child = fork();

	if (child == 0)
		record_briefly(options, ends[1]);
	if (child < 0)
		error_errno(err, "cannot start a trial");
	else
		error_set(err, "the trial failed, and did not say why");
	close(ends[1]);
	keep_last_message(ends[0], err);
	close(ends[0]);
	if (child < 0 || TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0)
		return false;
	if (WIFSIGNALED(status))
		return error_set(err, "the trial was killed (%s)%s", strsignal(WTERMSIG(status)),
				 WTERMSIG(status) == SIGSYS ? " by a seccomp filter" : "");
	return WEXITSTATUS(status) == 0;
}
