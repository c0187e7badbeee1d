#include "cli/input_options.h"

#include "cli/diagnostics.h"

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

#define FIELD(name) offsetof(struct saved_options, name)

const struct option_spec input_option_specs[] = {
	{"event", 'e', "NAME", option_events, FIELD(reading.events),
	 "take only this event; repeatable. In another program's pprof file, one sample type"},
	{"focus", 0, "REGEX", option_pattern, FIELD(filter.focus),
	 "keep only the stacks with a matching function or thread; repeatable"},
	{"ignore", 0, "REGEX", option_pattern, FIELD(filter.ignore),
	 "leave out the stacks with a matching function or thread; repeatable"},
	{0},
};

#undef FIELD
#define FIELD(name) offsetof(struct line_options, name)

const struct option_spec line_option_specs[] = {
	{"lines", 0, NULL, option_flag, FIELD(lines),
	 "add inlined frames, files and lines, where there is debug information"},
	{"vmlinux", 0, "FILE", option_text, FIELD(vmlinux),
	 "take the kernel's from FILE, not from the usual places; implies --lines"},
	{"debuginfod", 0, NULL, option_flag, FIELD(debuginfod),
	 "fetch what is missing from the servers in $DEBUGINFOD_URLS; implies --lines"},
	{0},
};

bool input_options_finish(struct saved_options *options, const struct naming *naming,
			  struct error *err)
{
	options->reading.warnings = &stderr_warnings;
	options->needs_hits = naming->by_hits;
	options->lines.lines |= naming->show_lines;
	return line_finder_open(&options->lines, &stderr_warnings, &options->line_finder, err);
}

void input_options_clear(struct saved_options *options)
{
	line_finder_free(options->line_finder);
	filter_clear(&options->filter);
	VEC_FOR_EACH(name, &options->reading.events)
		free(*name);
	VEC_FREE(&options->reading.events);
}
