/* kprobe-prof top: the hottest functions, live. */
#include "cli/collect_options.h"
#include "cli/commands.h"
#include "cli/diagnostics.h"
#include "cli/output_options.h"
#include "cli/top/state.h"
#include "cli/top/terminal.h"
#include "profile/description.h"
#include "profile/unnamed.h"
#include "util/basics.h"

#define WINDOW_NS NS_PER_SECOND
/* A resize does not end our wait, so the screen is redrawn this often. */
#define REDRAW_NS (200 * NS_PER_MS)

static const char usage[] =
	"Usage: kprobe-prof top [OPTIONS] [-- COMMAND [ARG...]]\n"
	"\n"
	"Shows the hottest functions live, with their callers and callees. Press ? for\n"
	"the keys. What COMMAND writes to the terminal is dropped. With -o or --stats,\n"
	"the whole run is written at the end.\n";

static const char examples[] = "  kprobe-prof top\n"
			       "  kprobe-prof top --by thread\n"
			       "  kprobe-prof top -K -e kmem:kmalloc --weight bytes_alloc\n"
			       "  kprobe-prof top -p 1234 -e off-cpu -o waits.html\n";

/* `command` is left alone if there is none. */
static bool parse_arguments(struct top_state *top, struct collect_options *options, int argc,
			    char **argv, char ***command, struct error *err)
{
	const struct option_group groups[] = {
		COLLECT_OPTION_GROUPS(options),
		{"Output", output_option_specs, &top->outputs},
		{NULL, naming_option_specs, &top->outputs},
	};
	const struct command_syntax syntax = {
		"top", usage, examples, groups, ARRAY_SIZE(groups), .operands_end_options = true};
	int first = options_parse(&syntax, argc, argv);

	if (top->outputs.naming.rows == ROWS_LINE)
		return error_usage(err, "top has no source lines; save a .pb.gz, and give that to "
					"'kprobe-prof report --by line'");
	top->listing.rows = top->outputs.naming.rows;
	top->outputs.rows_are_on_screen = true;
	if (first == argc)
		return true;
	*command = argv + first;
	return equals(argv[first - 1], "--") ||
	       error_usage(err, "unexpected '%s'; to profile a program, put -- before it",
			   argv[first]);
}

static bool has_outputs(const struct top_state *top)
{
	return top->outputs.paths.count || top->outputs.stats_path;
}

static struct session *start(struct collect_options *options, char **command,
			     const struct warnings *warnings, struct error *err)
{
	struct hidden_streams hidden;

	if (!terminal_hide(&hidden, err))
		return NULL;

	struct session *session = collect_options_start(options, command, warnings, err);

	terminal_reveal(&hidden);
	return session;
}

static bool take_window(struct top_state *top, struct session *session, struct error *err)
{
	struct profile *window = session_take(session, err);

	return window && history_add(&top->history, window, &top->warnings, err);
}

static bool watch(struct top_state *top, struct session *session, struct error *err)
{
	uint64_t window_end = clock_ns(CLOCK_MONOTONIC) + WINDOW_NS;

	while (top->mode != MODE_QUITTING && !terminal_is_gone()) {
		screen_draw(top);

		uint64_t until = MIN(window_end, clock_ns(CLOCK_MONOTONIC) + REDRAW_NS);
		enum session_state state = session_run(session, until, STDIN_FILENO, err);
		uint64_t now = clock_ns(CLOCK_MONOTONIC);

		if (state != SESSION_RUNNING)
			return state == SESSION_ENDED;
		if (!keys_handle(top, err))
			return false;
		if (now < window_end)
			continue;
		window_end = now + WINDOW_NS;

		/* What is saved is what was on the screen when saving was asked for. */
		bool is_held = top->is_paused || top->mode == MODE_SAVING;

		if (!take_window(top, session, err) || (!is_held && !top_state_update(top, err)))
			return false;
	}
	return true;
}

static bool show(struct top_state *top, struct session *session, struct error *err)
{
	top->description = session_description(session);
	if (!top_state_update(top, err) || !terminal_open(err))
		return false;

	bool watched = watch(top, session, err);

	terminal_close();
	return watched && take_window(top, session, err);
}

/* Whatever was counted is delivered, even after a failure. */
static bool deliver(const struct top_state *top, struct error *err)
{
	/* If the run ended by itself, print the table: the screen has just been cleared. */
	bool writes = has_outputs(top) || top->mode != MODE_QUITTING;

	if (!top->history.whole)
		return true;

	AUTO(profile_free) struct profile *whole = history_profile(&top->history, SPAN_WHOLE, err);

	if (!whole)
		return false;
	profile_warn_of_gaps(whole, &stderr_warnings);
	if (writes &&
	    !outputs_write(&top->outputs, (struct delivery){whole}, &stderr_messages, err))
		return false;
	unnamed_files_note(whole, stderr_messages.notes);
	profile_summarise(whole, &top->outputs.paths, stderr_messages.notes);
	return true;
}

static int run(struct top_state *top, struct collect_options *options, int argc, char **argv)
{
	char **command = NULL;
	struct error err;
	AUTO(session_free) struct session *session = NULL;
	bool shown = parse_arguments(top, options, argc, argv, &command, &err) &&
		     terminal_check(&err) &&
		     (!has_outputs(top) || outputs_check(&top->outputs, &err)) &&
		     (session = start(options, command, &top->warnings, &err)) &&
		     show(top, session, &err);
	int failure = 0;

	notices_print(&top->notices);
	if (!shown)
		failure = report_error(&err);
	if (!deliver(top, &err))
		failure = report_error(&err);

	int status = session ? session_finish(session, &stderr_warnings) : 0;

	return failure ? failure : status;
}

int top_main(int argc, char **argv)
{
	struct top_state top = {.warnings = {notices_add, &top.notices}};
	struct collect_options options = {0};
	int status = run(&top, &options, argc, argv);

	collect_options_clear(&options);
	listing_clear(&top.listing);
	history_clear(&top.history);
	VEC_FREE(&top.outputs.paths);
	return status;
}
