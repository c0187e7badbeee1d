/* kprobe-prof list: the events that this kernel offers, a line each. */
#include "cli/commands.h"
#include "cli/diagnostics.h"
#include "cli/options.h"
#include "events/events.h"

static const struct command_syntax syntax = {
	.name = "list",
	.usage = "Usage: kprobe-prof list [GLOB]\n\n"
		 "Lists the events that -e takes here, and the fields that --where, --weight and\n"
		 "--split can use. A plain word finds the names that contain it. One tracepoint's\n"
		 "full name also shows the names of its fields' values. uprobe:PATH lists a\n"
		 "program's functions, and usdt:PATH its probes.\n",
	.examples = "  kprobe-prof list 'sched:*'\n"
		    "  kprobe-prof list skb:kfree_skb\n"
		    "  kprobe-prof list 'kprobe:vfs_*'\n"
		    "  kprobe-prof list usdt:/usr/bin/python3\n",
};

int list_main(int argc, char **argv)
{
	int first_operand = options_parse(&syntax, argc, argv);
	struct error err;

	if (argc - first_operand > 1) {
		say("list takes one glob; quote it, so that the shell leaves it alone");
		return ERROR_USAGE;
	}
	if (!events_list(first_operand < argc ? argv[first_operand] : "*", stdout, &stderr_warnings,
			 &err))
		return report_error(&err);
	return finish_stdout();
}
