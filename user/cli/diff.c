/* kprobe-prof diff: what grew and what shrank between two saved profiles. */
#include "cli/commands.h"
#include "cli/diagnostics.h"
#include "cli/input_options.h"
#include "cli/output_options.h"
#include "util/basics.h"
#include "util/caller.h"

static const char usage[] =
	"Usage: kprobe-prof diff [OPTIONS] BEFORE AFTER\n\n"
	"Show what grew and what shrank, as shares of each profile's own total: in a table,\n"
	"a red and blue flame graph, or folded stacks with two counts. Each profile is\n"
	"pprof or folded stacks, gzipped or not; - is standard input.\n";

static const char examples[] =
	"  kprobe-prof diff before.pb.gz after.pb.gz\n"
	"  kprobe-prof diff before.pb.gz after.pb.gz -o change.html\n"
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

	return saved_profiles_read_pair(inputs, paths, &before, &after, err) &&
	       outputs_write(outputs, (struct delivery){after, before}, &stderr_messages, err);
}

int diff_main(int argc, char **argv)
{
	WITH_CALLER_RIGHTS;
	struct saved_options inputs = {0};
	struct output_options outputs = {0};
	const struct option_group groups[] = {
		{"Choosing stacks", input_option_specs, &inputs},
		{"Source lines", line_option_specs, &inputs.lines},
		{"Output", comparison_option_specs, &outputs},
		{NULL, naming_option_specs, &outputs},
	};
	struct command_syntax syntax = {"diff", usage, examples, groups, ARRAY_SIZE(groups)};
	int first = options_parse(&syntax, argc, argv);
	struct error err;
	bool done = input_options_finish(&inputs, &outputs.naming, &err) &&
		    diff(&inputs, &outputs, argv + first, argc - first, &err);

	input_options_clear(&inputs);
	VEC_FREE(&outputs.paths);
	return done ? 0 : report_error(&err);
}
