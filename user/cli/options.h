/* Options as tables, which drive both the parsing and --help. */
#pragma once

#include "util/error.h"
#include "util/vec.h"

#include <stddef.h>

/* Stores `value` (NULL for a flag) in `field`. The option's name is put before any error. */
typedef bool option_parser(void *field, const char *value, struct error *err);

struct option_spec {
	const char *name;
	char letter; /* or 0 */
	const char *value_name; /* NULL for a flag */
	option_parser *parse;
	size_t offset; /* of the field, in the group's target */
	const char *help; /* wrapped when printed */
};

struct option_group {
	const char *title; /* NULL continues the group before */
	const struct option_spec *specs; /* ends with a NULL name */
	void *target;
};

struct command_syntax {
	const char *name; /* "report"; NULL for profiling itself */
	const char *usage; /* printed before the options */
	const char *examples; /* printed after them */
	const struct option_group *groups;
	size_t group_count;
	bool operands_end_options; /* what follows the first operand is another program's */
};

/*
 * Gives the index in argv of the first operand; argv[0] is skipped. Exits after --help, and after
 * reporting bad usage.
 */
int options_parse(const struct command_syntax *syntax, int argc, char **argv);

/* Ends the line that is at `column` with `text`, wrapped at spaces and indented to `indent`. */
void print_wrapped(const char *text, int column, int indent);

/* Hands each item of a comma-separated list to `parse`, as text that does not last. */
bool option_list(void *field, const char *value, option_parser *parse, struct error *err);

option_parser option_flag; /* bool */
option_parser option_text; /* const char *, which starts NULL: a second value is refused */
option_parser option_repeated; /* string_list: one item each time it is given */
option_parser option_positive; /* uint64_t, above 0 */
option_parser option_duration; /* uint64_t nanoseconds, above 0: 10, 2.5, 500ms, 2m */
option_parser option_moment; /* struct moment: 0, a duration, or a date and time */
option_parser option_size; /* uint64_t bytes, above 0: 4096, 64k, 2M */

/* The index of `value` in `choices`, which ends with NULL; or -1 and an error that lists them. */
int option_choice(const char *value, const char *const *choices, struct error *err);
