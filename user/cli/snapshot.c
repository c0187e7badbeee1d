/* kprobe-prof snapshot: saves what is needed to name this kernel's addresses elsewhere. */
#include "resolve/kernel/snapshot.h"

#include "cli/commands.h"
#include "cli/diagnostics.h"
#include "cli/kernel_options.h"
#include "util/basics.h"
#include "util/caller.h"

static const char usage[] =
	"Usage: kprobe-prof snapshot [OPTIONS] DIR\n\n"
	"Save the kernel's symbols, modules and BPF functions into a new or empty folder, for\n"
	"--sysroot on any machine. They give away the kernel's addresses, so the files are\n"
	"readable by their owner alone.\n";

static const char examples[] = "  sudo kprobe-prof snapshot web-7 && tar czf web-7.tar.gz web-7\n"
			       "  kprobe-prof resolve --sysroot web-7 ffffffffc0a01234\n";

int snapshot_main(int argc, char **argv)
{
	struct kernel_options kernel = kernel_options_default();
	const struct option_group groups[] = {
		{"Which kernel (default: the running one)", kernel_option_specs, &kernel},
	};
	struct command_syntax syntax = {"snapshot", usage, examples, groups, ARRAY_SIZE(groups)};
	int first = options_parse(&syntax, argc, argv);
	WITH_CALLER_RIGHTS_AND(kernel_options_capabilities(&kernel));
	struct error err;

	if (argc - first != 1) {
		error_usage(&err, "snapshot needs one folder (see 'kprobe-prof snapshot --help')");
		return report_error(&err);
	}
	if (!snapshot_write(&kernel.library, argv[first], &err))
		return report_error(&err);
	say("saved; use it with '--sysroot %s'", argv[first]);
	return 0;
}
