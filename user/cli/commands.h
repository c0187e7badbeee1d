/* One entry point per subcommand. argv[0] is its name, and the result is the exit status. */
#pragma once

typedef int command_main(int argc, char **argv);

command_main record_main, top_main, report_main, diff_main, resolve_main, decode_main,
	segments_main, snapshot_main, list_main, check_main;
