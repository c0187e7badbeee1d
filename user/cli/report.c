/* kprobe-prof report: merges saved profiles, and writes them in any format. */
#include "cli/commands.h"
#include "cli/diagnostics.h"
#include "cli/input_options.h"
#include "profile/merge.h"
#include "profile/unnamed.h"
#include "util/basics.h"

static const char usage[] =
	"Usage: kprobe-prof report [OPTIONS] PROFILE...\n\n"
	"Merge saved profiles, and write them in any format. A PROFILE is pprof or folded\n"
	"stacks, gzipped or not; - or none is standard input. Needs no privileges.\n";

static const char examples[] =
	"  kprobe-prof report cpu.pb.gz\n"
	"  kprobe-prof report monday/*.pb.gz -o monday.html\n"
	"  kprobe-prof report cpu.pb.gz --focus '^ext4_' --ignore '^kworker' -o ext4.svg\n"
	"  kprobe-prof report cpu.pb.gz --by thread\n"
	"  kprobe-prof report cpu.pb.gz --by line --focus '^vfs_read$'\n"
	"  kprobe-prof report monday/*.pb.gz --from 14:05 --to 14:10 -o stall.html\n"
	"  perf script | stackcollapse-perf.pl | kprobe-prof report -o perf.html\n";

static bool report(const struct saved_options *inputs, const struct output_options *outputs,
		   char *const *paths, int count, struct error *err)
{
	static char *const standard_input[] = {"-"};

	if (!count && isatty(STDIN_FILENO))
		return error_usage(err, "report needs a profile (see 'kprobe-prof report --help')");
	if (!outputs_check(outputs, err))
		return false;

	AUTO(profile_free) struct profile *profile = NULL;

	profile = saved_profiles_read(inputs, count ? paths : standard_input, MAX(count, 1), err);
	if (profile && outputs->stats_path && profile_lacks_accounts(profile))
		warnings_add(
			&stderr_warnings,
			"--stats: every count is 0, since only the pprof files that kprobe-prof "
			"records keep accounts");
	if (!profile || !outputs_write(outputs, (struct delivery){profile}, &stderr_messages, err))
		return false;
	/* Advice for a person; the recording gave it to any log. */
	if (isatty(STDERR_FILENO))
		unnamed_files_note(profile, stderr_messages.notes);
	return true;
}

int report_main(int argc, char **argv)
{
	struct saved_command command = {"report", usage, examples, output_option_specs, report};

	return saved_command_main(&command, argc, argv);
}
