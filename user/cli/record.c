/* The default command: profile, and write the result. */
#include "cli/commands.h"
#include "cli/diagnostics.h"
#include "cli/push_options.h"
#include "cli/session.h"
#include "cli/source_line_options.h"
#include "cli/summary.h"
#include "deliver/window_files.h"
#include "profile/description.h"
#include "util/basics.h"

#define PROGRESS_INTERVAL_NS NS_PER_SECOND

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
	"  kprobe-prof segments   print the map of the kernel's code\n"
	"  kprobe-prof snapshot   save what is needed to name addresses elsewhere\n"
	"\n"
	"Each command has its own --help, and --version prints the version.\n";

static const char examples[] = "  kprobe-prof -d 10 -o cpu.html\n"
			       "      a flame graph of the whole machine\n"
			       "  kprobe-prof -e off-cpu -p 1234 -d 10\n"
			       "      where a process waits\n"
			       "  kprobe-prof -e kprobe:tcp_sendmsg -K -d 5\n"
			       "      who calls a function\n"
			       "  kprobe-prof -e syscalls:sys_enter_write --weight count -- make\n"
			       "      who writes the bytes\n"
			       "  kprobe-prof --interval 1m --keep 60 -o cpu-%Y%m%d-%H%M.pb.gz\n"
			       "      always on, keeping the last hour\n";

struct recording {
	struct session *session;
	struct window_files files;
	struct source_options source_options;
	struct line_finder *line_finder;
	struct push_options push_options;
	struct push *push;
	uint64_t start_ns;
	size_t windows, unwritten;
};

static void recording_clear(struct recording *recording)
{
	session_free(recording->session);
	window_files_close(&recording->files);
	line_finder_free(recording->line_finder);
	push_free(recording->push);
	VEC_FREE(&recording->push_options.labels);
}

static int parse(struct recording *recording, int argc, char **argv)
{
	struct option_group groups[] = {
		[SESSION_OPTION_GROUPS] = {"Output", output_option_specs,
					   &recording->files.options},
		{"Source lines", source_option_specs, &recording->source_options},
		{"Continuous", interval_option_specs, &recording->files},
		{NULL, push_option_specs, &recording->push_options},
	};
	struct command_syntax syntax = {NULL, usage, examples, groups, ARRAY_SIZE(groups), true};

	session_option_groups(recording->session, groups);
	return options_parse(&syntax, argc, argv);
}

/* Collects to the end of the window, with a progress line where someone is watching. */
static enum session_state collect(struct recording *recording, bool shows_progress,
				  struct error *err)
{
	uint64_t interval = recording->files.interval_ns, now = clock_ns(CLOCK_MONOTONIC);
	/* On the first window's grid, even after the process has been stopped for a while. */
	uint64_t end =
		interval ? now - (now - recording->start_ns) % interval + interval : UINT64_MAX;
	enum session_state state = SESSION_RUNNING;

	for (; state == SESSION_RUNNING && now < end; now = clock_ns(CLOCK_MONOTONIC)) {
		const struct profile *so_far = session_window(recording->session)->profile;

		if (shows_progress)
			say_progress("%.0f s, %s events, %s lost; Ctrl-C ends the run",
				     (double)(now - recording->start_ns) / (double)NS_PER_SECOND,
				     grouped(so_far->accounts.seen).text,
				     grouped(profile_lost_events(so_far)).text);
		state = session_run(recording->session,
				    shows_progress ? MIN(end, now + PROGRESS_INTERVAL_NS) : end, -1,
				    err);
	}
	return state;
}

/* False only where later windows would fare no better. */
static bool deliver_window(struct recording *recording, struct error *err)
{
	AUTO(profile_free) struct profile *profile = session_take(recording->session, err);
	struct window_files *files = &recording->files;

	if (!profile)
		return false;
	recording->windows++;

	bool written = window_files_write(files, profile, err);

	push_submit(recording->push, profile, &files->options.naming);
	profile_warn_of_gaps(profile, &stderr_warnings);
	if (written) {
		summary_say(profile, &files->paths);
		return true;
	}
	if (!files->interval_ns || err->errno_value == EPIPE)
		return false;
	recording->unwritten++;
	warnings_add(&stderr_warnings, "%s; this window's %s events are not in it", err->message,
		     grouped(profile->accounts.seen).text);
	return true;
}

static bool run(struct recording *recording, bool shows_progress, struct error *err)
{
	enum session_state state;
	struct error failure;

	recording->start_ns = clock_ns(CLOCK_MONOTONIC);
	do {
		state = collect(recording, shows_progress, &failure);
		if (!deliver_window(recording, err))
			return false;
	} while (state == SESSION_RUNNING);
	summary_suggest_dwarf(session_window(recording->session));
	if (state == SESSION_FAILED || !session_check(recording->session, &failure))
		return error_set(err, "%s; the profile holds what came before", failure.message);
	return !recording->unwritten || error_set(err, "%zu of %zu windows could not be written",
						  recording->unwritten, recording->windows);
}

static bool prepare(struct recording *recording, struct error *err)
{
	recording->files.only_named_files = recording->push_options.url;
	return window_files_open(&recording->files, err) &&
	       push_open(&recording->push_options, &recording->push, err) &&
	       line_finder_open(&recording->source_options, &recording->files.options.naming,
				&recording->line_finder, err) &&
	       line_finder_follow(recording->line_finder, recording->session, err);
}

static int record(struct recording *recording, char **command)
{
	struct error err;
	int status;

	if (!prepare(recording, &err) ||
	    !session_start(recording->session, command, &stderr_warnings, &err))
		return report_error(&err);
	say("profiling %s", session_description(recording->session));

	/* A command has the terminal to itself. */
	bool succeeded = run(recording, !command && isatty(STDERR_FILENO), &err);

	if (!succeeded)
		report_error(&err);
	status = session_finish(recording->session);
	if (!push_finish(recording->push, &err))
		return report_error(&err);
	return succeeded ? status : ERROR_FAILURE;
}

int record_main(int argc, char **argv)
{
	struct error err;
	__attribute__((cleanup(recording_clear))) struct recording recording = {session_new(&err)};

	if (!recording.session)
		return report_error(&err);

	int first = parse(&recording, argc, argv);

	/* Otherwise a misspelt subcommand would be run, as root. */
	if (first < argc && !equals(argv[first - 1], "--")) {
		error_usage(&err,
			    "unexpected '%s': a subcommand goes first (see 'kprobe-prof --help'), "
			    "and a program to profile goes after --",
			    argv[first]);
		return report_error(&err);
	}
	/* As when a script's variable is empty. */
	if (first == argc && equals(argv[argc - 1], "--")) {
		error_usage(&err, "no command after --; leave it out to profile the whole machine");
		return report_error(&err);
	}
	return record(&recording, first < argc ? argv + first : NULL);
}
