/* The default command: profile, and write the result. */
#include "cli/collect_options.h"
#include "cli/commands.h"
#include "cli/diagnostics.h"
#include "cli/input_options.h"
#include "cli/output_options.h"
#include "session/recording.h"

#include <fcntl.h>

static const char usage[] =
	"Usage: kprobe-prof [OPTIONS] [-- COMMAND [ARG...]]\n"
	"\n"
	"Profiles until --duration has passed, COMMAND exits, or Ctrl-C. With COMMAND, only\n"
	"it and its descendants are profiled.\n"
	"\n"
	"Commands:\n"
	"  kprobe-prof top        the hottest functions, live\n"
	"  kprobe-prof report     merge, filter and convert saved profiles\n"
	"  kprobe-prof diff       what grew and shrank between two profiles\n"
	"  kprobe-prof list       the events of this kernel, with their fields\n"
	"  kprobe-prof check      what works here, and how to fix what does not\n"
	"  kprobe-prof resolve    name kernel addresses\n"
	"  kprobe-prof decode     add names and source lines to an oops or another kernel log\n"
	"  kprobe-prof segments   print the map of the kernel's code\n"
	"  kprobe-prof snapshot   save what is needed to name addresses elsewhere\n"
	"\n"
	"Each command has its own --help, and --version prints the version.\n";

static const char examples[] =
	"  kprobe-prof -d 10 -o cpu.html\n"
	"      a flame graph of the whole machine\n"
	"  kprobe-prof -e off-cpu -p 1234 -d 10\n"
	"      where a process waits\n"
	"  kprobe-prof -e lock-wait --slower 1ms -d 10\n"
	"      long waits for kernel locks\n"
	"  kprobe-prof -e 'syscall:*' --slower 10ms -p 1234 -d 10\n"
	"      which system calls are slow, or hung\n"
	"  kprobe-prof -e off-cpu --during syscall:fsync --slower 10ms\n"
	"      what the slow calls wait for\n"
	"  kprobe-prof -e kmem-live -K -d 60\n"
	"      kernel memory that is still outstanding after a minute\n"
	"  kprobe-prof -e kprobe:tcp_sendmsg -K -d 5\n"
	"      who calls a function\n"
	"  kprobe-prof -e syscalls:sys_enter_write --weight count -- make\n"
	"      who writes the bytes\n"
	"  kprobe-prof -e uprobe:/bin/bash:find_variable --split arg0:string\n"
	"      what a program passes to a function\n"
	"  kprobe-prof --interval 1m --keep 60 -o cpu-%Y%m%d-%H%M.pb.gz\n"
	"      always on, keeping the last hour\n";

/* The kernel can take seconds to remove probes, and a pipe's reader need not wait for that. */
static void end_standard_output(void)
{
	AUTO_CLOSE int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);

	if (nowhere >= 0 && !fflush(stdout))
		dup2(nowhere, STDOUT_FILENO);
}

static int record(struct recording *recording, struct collect_options *options, char **command)
{
	struct error err;

	if (!recording_open(recording, &err))
		return report_error(&err);
	options->config.line_finder = recording->line_finder;

	AUTO(session_free)
	struct session *session = collect_options_start(options, command, &stderr_warnings, &err);

	if (!session)
		return report_error(&err);
	say("profiling %s", session_description(session));

	/* No progress line with a command: it would mix with the command's output. */
	bool succeeded = recording_run(recording, session, !command && isatty(STDERR_FILENO), &err);

	int failure = succeeded ? 0 : report_error(&err);

	end_standard_output();

	int status = session_finish(session, &stderr_warnings);

	if (!push_finish(recording->push, &err))
		return report_error(&err);
	if (succeeded)
		return status;
	return failure == ERROR_READER_LEFT ? failure : ERROR_FAILURE;
}

int record_main(int argc, char **argv)
{
	__attribute__((cleanup(collect_options_clear))) struct collect_options options = {0};
	__attribute__((cleanup(recording_close))) struct recording recording = {&stderr_messages};
	const struct option_group groups[] = {
		COLLECT_OPTION_GROUPS(&options),
		{"Output", output_option_specs, &recording.files.options},
		{NULL, naming_option_specs, &recording.files.options},
		{"Source lines", line_option_specs, &recording.line_options},
		{"Continuous", interval_option_specs, &recording.files},
		{NULL, push_option_specs, &recording.push_options},
	};
	struct command_syntax syntax = {NULL, usage, examples, groups, ARRAY_SIZE(groups), true};
	int first = options_parse(&syntax, argc, argv);
	struct error err;

	/* Otherwise a misspelt subcommand would be run, as root. */
	if (first < argc && !equals(argv[first - 1], "--")) {
		error_usage(&err,
			    "unexpected '%s': a subcommand goes first (see 'kprobe-prof --help'), "
			    "and a program to profile goes after --",
			    argv[first]);
		return report_error(&err);
	}
	/* An empty variable in a script must not turn into a profile of the whole machine. */
	if (first == argc && equals(argv[argc - 1], "--")) {
		error_usage(&err, "no command after --; leave it out to profile the whole machine");
		return report_error(&err);
	}
	return record(&recording, &options, first < argc ? argv + first : NULL);
}
