#include "cli/input_options.h"

#include "cli/diagnostics.h"
#include "util/caller.h"

static bool option_pattern(void *field, const char *value, struct error *err)
{
	const char *pattern = NULL;

	return option_text(&pattern, value, err) && pattern_list_add(field, pattern, err);
}

static bool option_event(void *field, const char *value, struct error *err)
{
	if (!*value)
		return error_usage(err, "an event's name is empty");

	char *name = strdup(value);

	if (name && VEC_PUSH((event_names *)field, name))
		return true;
	free(name);
	return error_no_memory(err);
}

static bool option_events(void *field, const char *value, struct error *err)
{
	return option_list(field, value, option_event, err);
}

static bool choose_half(enum stack_half *field, enum stack_half half, struct error *err)
{
	if (*field != BOTH_HALVES && *field != half)
		return error_usage(err, "-K and -U together leave no frames; give one of them");
	*field = half;
	return true;
}

static bool option_kernel_half(void *field, const char *value, struct error *err)
{
	(void)value;
	return choose_half(field, KERNEL_HALF, err);
}

static bool option_user_half(void *field, const char *value, struct error *err)
{
	(void)value;
	return choose_half(field, USER_HALF, err);
}

#define FIELD(name) offsetof(struct saved_options, name)

static const struct option_spec input_option_specs[] = {
	{"event", 'e', "NAME", option_events, FIELD(reading.events),
	 "take only this event; repeatable. In another program's pprof file, one sample type"},
	{"focus", 0, "REGEX", option_pattern, FIELD(filter.focus),
	 "keep only the stacks with a matching function or thread; repeatable"},
	{"ignore", 0, "REGEX", option_pattern, FIELD(filter.ignore),
	 "leave out the stacks with a matching function or thread; repeatable"},
	{"kernel-only", 'K', NULL, option_kernel_half, FIELD(half), "keep only kernel frames"},
	{"user-only", 'U', NULL, option_user_half, FIELD(half), "keep only user frames"},
	{"from", 0, "TIME", option_moment, FIELD(range.from),
	 "keep what happened from then on: 1.5, 90s or 2m30s after the start, 14:05:30, or "
	 "'2026-03-01 14:05'"},
	{"to", 0, "TIME", option_moment, FIELD(range.to), "keep what happened before then"},
	{0},
};

#undef FIELD
#define FIELD(name) offsetof(struct line_options, name)

const struct option_spec line_option_specs[] = {
	{"lines", 0, NULL, option_flag, FIELD(lines),
	 "add inlined frames, files and lines, where there is debug information"},
	{"vmlinux", 0, "FILE", option_text, FIELD(vmlinux),
	 "take the kernel's from FILE, not from the usual places; implies --lines"},
	{"ko", 0, "FILE", option_repeated, FIELD(modules),
	 "take a module's from FILE, as for one built out of tree; repeatable; implies --lines"},
	{"debuginfod", 0, NULL, option_flag, FIELD(debuginfod),
	 "fetch what is missing from the servers in $DEBUGINFOD_URLS; implies --lines"},
	{0},
};

int saved_command_main(const struct saved_command *command, int argc, char **argv)
{
	WITH_CALLER_RIGHTS;
	struct saved_options inputs = {.reading.warnings = &stderr_warnings};
	struct output_options outputs = {0};
	const struct option_group groups[] = {
		{"Choosing stacks", input_option_specs, &inputs},
		{"Source lines", line_option_specs, &inputs.lines},
		{"Output", command->output_specs, &outputs},
		{NULL, naming_option_specs, &outputs},
	};
	struct command_syntax syntax = {command->name, command->usage, command->examples, groups,
					ARRAY_SIZE(groups)};
	int first = options_parse(&syntax, argc, argv);
	struct error err;

	inputs.needs_hits = outputs.naming.by_hits;
	inputs.is_absolute = outputs.naming.is_absolute;
	inputs.rows = outputs.naming.rows;
	inputs.lines.lines |= naming_for_rows(outputs.naming).show_lines;
	outputs.filter = &inputs.filter;

	bool done = line_finder_open(&inputs.lines, &stderr_warnings, &inputs.line_finder, &err) &&
		    command->run(&inputs, &outputs, argv + first, argc - first, &err);

	line_finder_free(inputs.line_finder);
	filter_clear(&inputs.filter);
	VEC_FOR_EACH(name, &inputs.reading.events)
		free(*name);
	VEC_FREE(&inputs.reading.events);
	VEC_FREE(&outputs.paths);
	VEC_FREE(&inputs.lines.modules);
	return done ? 0 : report_error(&err);
}
