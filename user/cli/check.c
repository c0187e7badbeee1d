/* kprobe-prof check: what works here, what does not, and how to fix it. */
#include "cli/commands.h"
#include "cli/diagnostics.h"
#include "cli/options.h"
#include "cli/trial_run.h"
#include "collect/diagnosis/diagnosis.h"
#include "util/basics.h"
#include "util/text.h"

#include <stdio.h>
#include <sys/utsname.h>
#include <unistd.h>

#define INDENT 8
#define WIDTH 80

/* Tried by a function, or by a moment's real profiling. */
struct check {
	const char *subject;
	diagnosis_trial *trial;
	const char *options;
	bool needs_prerequisites;
};

static const struct check prerequisites[] = {
	{"BPF tracing programs", diagnosis_try_bpf},
	{"perf events", diagnosis_try_perf_events},
	{"kernel addresses", diagnosis_try_addresses},
	{"CPU profiles (-e cpu)", NULL, "-K", true},
};

static const struct check features[] = {
	{"kernel BTF", diagnosis_try_btf},
	{"tracefs", diagnosis_try_tracefs},
	{"tracepoints (-e CATEGORY:NAME)", NULL, "-K -e sched:sched_process_exit", true},
	{"system call tracepoints and fields (--where, --weight)", NULL,
	 "-K -e syscalls:sys_enter_fsync --where fd>2", true},
	{"kprobes (-e kprobe:FUNCTION)", NULL, "-K -e kprobe:vfs_fsync_range", true},
	{"kprobe.multi, for wide globs", diagnosis_try_kprobe_multi, NULL, true},
	{"blocked time (-e off-cpu)", NULL, "-K -e off-cpu", true},
	{"hardware events (-e cycles)", NULL, "-K -e cycles", true},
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

static void print_indented(char *text)
{
	int column = 0;

	text_make_printable(text);
	for (char *rest = text; rest;) {
		const char *word = strsep(&rest, " ");

		if (column && column + 1 + (int)strlen(word) > WIDTH) {
			putchar('\n');
			column = 0;
		}
		column += printf("%*s%s", column ? 1 : INDENT, "", word);
	}
	putchar('\n');
}

static void print_verdict(const char *verdict, const struct check *check)
{
	printf("  %-*s%s\n", INDENT - 2, verdict, check->subject);
}

static bool run_check(const struct check *check, bool has_prerequisites, const char *if_not)
{
	struct error err;

	if (check->needs_prerequisites && !has_prerequisites) {
		print_verdict("-", check);
		return false;
	}

	bool works = check->trial ? check->trial(&err) : trial_run(check->options, &err);

	print_verdict(works ? "ok" : if_not, check);
	if (!works)
		print_indented(err.message);
	return works;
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
	for (size_t i = 0; i < ARRAY_SIZE(features); i++)
		run_check(&features[i], is_ready, "no");
	puts(is_ready ? "\nReady to profile."
		      : "\nNot ready: fix what failed first. Lines with '-' were not tried.");
	return finish_stdout() || !is_ready ? ERROR_FAILURE : 0;
}
