/* kprobe-prof check: what works here, what does not, and how to fix it. */
#include "cli/commands.h"
#include "cli/diagnostics.h"
#include "cli/options.h"
#include "cli/trial_run.h"
#include "events/events.h"
#include "util/basics.h"
#include "util/text.h"

#include <stdio.h>
#include <sys/utsname.h>
#include <unistd.h>

#define INDENT 8
#define WIDTH 80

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

static void print_verdict(const char *verdict, const struct feature_check *check)
{
	printf("  %-*s%s\n", INDENT - 2, verdict, check->subject);
}

static bool run_check(const struct feature_check *check, bool has_prerequisites, const char *if_not)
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

/* The lines of the kinds that ask for this place. False if there is no such kind. */
static bool check_event_kinds(unsigned int place, bool is_ready)
{
	bool found = false;

	for (const struct event_kind *const *kind = event_kinds; *kind; kind++) {
		if ((*kind)->check_place != place)
			continue;
		found = true;
		for (const struct feature_check *check = (*kind)->checks; check && check->subject;
		     check++)
			run_check(check, is_ready, "no");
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
