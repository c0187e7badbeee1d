#include "cli/commands.h"
#include "cli/diagnostics.h"
#include "util/basics.h"

#include <stdio.h>

static const struct {
	const char *name;
	command_main *run;
} commands[] = {
	{"top", top_main},	     {"report", report_main}, {"diff", diff_main},
	{"resolve", resolve_main},   {"decode", decode_main}, {"segments", segments_main},
	{"snapshot", snapshot_main}, {"list", list_main},     {"check", check_main},
};

int main(int argc, char **argv)
{
	if (argc == 2 && (equals(argv[1], "--version") || equals(argv[1], "-V"))) {
		puts("kprobe-prof " KPROBE_PROF_VERSION);
		return finish_stdout();
	}
	for (size_t i = 0; argc > 1 && i < ARRAY_SIZE(commands); i++)
		if (equals(argv[1], commands[i].name))
			return commands[i].run(argc - 1, argv + 1);
	return record_main(argc, argv);
}
