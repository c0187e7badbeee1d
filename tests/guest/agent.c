/*
 * Runs shell scripts in a guest for tests/support/guest.py. Standard input and output are a
 * serial port, on which each message is a line and then the bytes whose sizes the line gave:
 *
 *   start SCRIPT_SIZE INPUT_SIZE   ->  JOB PID
 *   poll JOB MILLISECONDS          ->  STATUS OUTPUT_SIZE ERRORS_SIZE
 *
 * A poll waits that long for the job to end, and gives all that it has written so far.
 */
#include "util/process_fd.h"

#include <err.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define LARGEST_MESSAGE (1 << 30) /* a guest has no more memory */
#define MAX_JOBS 64
#define STILL_RUNNING (-1)
#define SIGNAL_STATUS_BASE 128

/* The streams are files, so that no job blocks on a reader, nor a reader on a job's children. */
struct job {
	pid_t pid;
	int pidfd;
	int output;
	int errors;
};

static struct job jobs[MAX_JOBS];

static int must(int result, const char *what)
{
	if (result < 0)
		err(EXIT_FAILURE, "%s", what);
	return result;
}

static char *receive(size_t size)
{
	char *bytes = size < LARGEST_MESSAGE ? calloc(size + 1, 1) : NULL;

	if (!bytes || fread(bytes, 1, size, stdin) != size)
		err(EXIT_FAILURE, "receiving %zu bytes", size);
	return bytes;
}

static int new_file(const char *bytes, size_t size)
{
	int file = must(memfd_create("job", MFD_CLOEXEC), "memfd_create");

	if (pwrite(file, bytes, size, 0) != (ssize_t)size)
		err(EXIT_FAILURE, "storing %zu bytes", size);
	return file;
}

static size_t file_size(int file)
{
	struct stat status;

	must(fstat(file, &status), "fstat");
	return (size_t)status.st_size;
}

static void send_file(int file, size_t size)
{
	char *bytes = malloc(size + 1);

	if (!bytes || pread(file, bytes, size, 0) != (ssize_t)size ||
	    fwrite(bytes, 1, size, stdout) != size)
		err(EXIT_FAILURE, "sending %zu bytes", size);
	free(bytes);
}

static struct job *unused_job(void)
{
	for (struct job *job = jobs; job < jobs + MAX_JOBS; job++)
		if (!job->pid)
			return job;
	errx(EXIT_FAILURE, "more than %d jobs at once", MAX_JOBS);
}

static void start_job(size_t script_size, size_t input_size)
{
	struct job *job = unused_job();
	char *script = receive(script_size);
	char *input = receive(input_size);
	int input_file = new_file(input, input_size);

	free(input);
	job->output = new_file("", 0);
	job->errors = new_file("", 0);
	job->pid = must(fork(), "fork");
	if (!job->pid) {
		setsid();
		dup2(input_file, STDIN_FILENO);
		dup2(job->output, STDOUT_FILENO);
		dup2(job->errors, STDERR_FILENO);
		execl("/bin/sh", "sh", "-ec", script, NULL);
		_exit(EXIT_FAILURE);
	}
	job->pidfd = must(process_fd(job->pid), "pidfd_open");
	close(input_file);
	free(script);
	printf("%td %d\n", job - jobs, job->pid);
}

static int wait_for(const struct job *job, int milliseconds)
{
	struct pollfd ended = {.fd = job->pidfd, .events = POLLIN};
	int status;

	if (!must(poll(&ended, 1, milliseconds), "poll"))
		return STILL_RUNNING;
	must(waitpid(job->pid, &status, 0), "waitpid");
	return WIFEXITED(status) ? WEXITSTATUS(status) : SIGNAL_STATUS_BASE + WTERMSIG(status);
}

static void poll_job(struct job *job, int milliseconds)
{
	int status = wait_for(job, milliseconds);
	size_t output_size = file_size(job->output);
	size_t errors_size = file_size(job->errors);

	printf("%d %zu %zu\n", status, output_size, errors_size);
	send_file(job->output, output_size);
	send_file(job->errors, errors_size);
	if (status == STILL_RUNNING)
		return;
	close(job->pidfd);
	close(job->output);
	close(job->errors);
	job->pid = 0;
}

int main(void)
{
	char line[128];

	puts("ready");
	while (!fflush(stdout) && fgets(line, sizeof(line), stdin)) {
		size_t first, second;

		if (sscanf(line, "start %zu %zu", &first, &second) == 2)
			start_job(first, second);
		else if (sscanf(line, "poll %zu %zu", &first, &second) == 2 && first < MAX_JOBS)
			poll_job(&jobs[first], (int)second);
		else
			errx(EXIT_FAILURE, "unknown request: %s", line);
	}
	return 0;
}
