/* kprobe-prof check: what works here, what does not, and how to fix it. */
#include "cli/commands.h"
#include "cli/diagnostics.h"
#include "cli/options.h"
#include "collect/diagnosis/kernel_minimums.h"
#include "events/events.h"
#include "util/basics.h"
#include "util/line_reader.h"
#include "util/text.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/utsname.h>
#include <sys/wait.h>

#define INDENT 8
#define MOST_WORDS 16
#define SPEAKER "kprobe-prof: "

static const struct feature_check prerequisites[] = {
	{"BPF tracing programs", diagnosis_try_bpf},
	{"perf events", diagnosis_try_perf_events},
	{"kernel addresses", diagnosis_try_addresses},
	{"CPU profiles (-e cpu)", NULL, "-K", true},
};

static const struct feature_check btf = {"kernel BTF", diagnosis_try_btf};

/* After those of the event kinds. */
static const struct feature_check features[] = {
	{"cgroup filter (--cgroup)", NULL, "-K --cgroup /", true},
	{"cached kernel unwinder", NULL, "-K --kernel-unwinder cached -e sched:sched_process_exit",
	 true},
	{"user stacks", NULL, "-U", true},
	{"user stacks by DWARF (--user-unwinder dwarf)", NULL, "-U --user-unwinder dwarf", true},
	{"names in other users' processes", diagnosis_try_reading_processes},
	{"lengths of BPF functions loaded before a run", diagnosis_try_listing_programs},
};

static const struct command_syntax syntax = {
	.name = "check",
	.usage =
		"Usage: kprobe-prof check\n\n"
		"Tries each prerequisite and feature, and says how to fix those that do not work.\n"
		"The exit status is 1 if a prerequisite fails.\n",
};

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

/*
 * Profiles for a moment with `options`, and gives the error that the user would have seen. It does
 * so in a child, because a run takes over signals and limits, and writes to standard error.
 */
static bool trial_run(const char *options, struct error *err)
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

static void print_verdict(const char *verdict, const struct feature_check *check)
{
	printf("  %-*s%s\n", INDENT - 2, verdict, check->subject);
}

static bool run_check(const struct feature_check *check, bool has_prerequisites, const char *if_not)
{
	struct utsname system;
	struct error err;

	if (check->needs_prerequisites && !has_prerequisites) {
		print_verdict("-", check);
		return false;
	}

	bool works = check->trial ? check->trial(&err) : trial_run(check->options, &err);

	print_verdict(works ? "ok" : if_not, check);
	if (!works) {
		if (!uname(&system))
			minimum_explain("it", check->needs_linux, system.release, &err);
		text_make_printable(err.message);
		print_wrapped(err.message, 0, INDENT);
	}
	return works;
}

/* The lines of the kinds that ask for this place. False if there is no such kind. */
static bool check_event_kinds(unsigned int place, bool is_ready)
{
	bool found = false;

	for (const struct event_kind *const *kind = event_kinds; *kind; kind++) {
		if ((*kind)->check_place != place)
			continue;
		found = true;
		for (const struct feature_check *check = (*kind)->checks; check && check->subject;
		     check++) {
			struct feature_check line = *check;

			if (!line.needs_linux)
				line.needs_linux = (*kind)->needs_linux;
			run_check(&line, is_ready, "no");
		}
	}
	return found;
}

int check_main(int argc, char **argv)
{
	int first_operand = options_parse(&syntax, argc, argv);
	struct utsname system = {0};
	bool is_ready = true;

	if (first_operand < argc) {
		say("check takes no arguments, but got '%s'", argv[first_operand]);
		return ERROR_USAGE;
	}
	uname(&system);
	printf("Linux %s on %s, as uid %u\n\nPrerequisites:\n", system.release, system.machine,
	       geteuid());
	for (size_t i = 0; i < ARRAY_SIZE(prerequisites); i++)
		is_ready &= run_check(&prerequisites[i], is_ready, "FAIL");
	puts("\nFeatures:");
	run_check(&btf, is_ready, "no");
	for (unsigned int place = 1; check_event_kinds(place, is_ready);)
		place++;
	check_event_kinds(0, is_ready);
	for (size_t i = 0; i < ARRAY_SIZE(features); i++)
		run_check(&features[i], is_ready, "no");
	puts(is_ready ? "\nReady to profile."
		      : "\nNot ready: fix what failed first. Lines with '-' were not tried.");
	return finish_stdout() || !is_ready ? ERROR_FAILURE : 0;
}
