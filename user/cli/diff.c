/* kprobe-prof diff: what grew and what shrank between two saved profiles. */
#include "cli/commands.h"
#include "cli/diagnostics.h"
#include "cli/input_options.h"
#include "cli/output_options.h"
#include "profile/description.h"
#include "util/basics.h"

static const char usage[] =
	"Usage: kprobe-prof diff [OPTIONS] BEFORE AFTER\n\n"
	"Show what grew and what shrank, as shares of each profile's own total or as\n"
	"amounts: in a table, a red and blue flame graph, or folded stacks with two counts.\n"
	"Each profile is pprof or folded stacks, gzipped or not; - is standard input.\n";

static const char examples[] =
	"  kprobe-prof diff before.pb.gz after.pb.gz\n"
	"  kprobe-prof diff before.pb.gz after.pb.gz -o change.html\n"
	"  kprobe-prof diff before.pb.gz after.pb.gz --absolute --by thread\n"
	"  kprobe-prof diff old.folded new.folded --focus '^tcp_' -o tcp.txt\n";

static bool diff(const struct saved_options *inputs, const struct output_options *outputs,
		 char *const *paths, int count, struct error *err)
{
	if (count != 2)
		return error_usage(err, "diff needs two profiles, BEFORE and AFTER, and got %d",
				   count);
	if (equals(paths[0], "-") && equals(paths[1], "-"))
		return error_usage(err, "only one of the two profiles can be standard input");
	if (!outputs_check_comparison(outputs, err))
		return false;

	AUTO(profile_free) struct profile *before = NULL;
	AUTO(profile_free) struct profile *after = NULL;

	if (!saved_profiles_read_pair(inputs, paths, &before, &after, err) ||
	    !outputs_write(outputs, (struct delivery){after, before}, &stderr_messages, err))
		return false;
	/* Not where the table has just said it, or in a script's pipeline. */
	if (outputs->paths.count || (isatty(STDERR_FILENO) && !isatty(STDOUT_FILENO)))
		profile_summarise_change(after, before, (struct measuring){outputs->naming.by_hits},
					 stderr_messages.notes);
	return true;
}

int diff_main(int argc, char **argv)
{
	struct saved_command command = {"diff", usage, examples, comparison_option_specs, diff};

	return saved_command_main(&command, argc, argv);
}
