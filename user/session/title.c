#include "session/title.h"

#include "collect/samplers.h"
#include "util/basics.h"

#include <inttypes.h>
#include <stdarg.h>

#define MOST_NAMED 3

struct phrase {
	char *text;
	size_t size;
};

PRINTF_LIKE(2) static void append(struct phrase phrase, const char *format, ...)
{
	size_t used = strlen(phrase.text);
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(phrase.text + used, phrase.size - used, format, arguments);
	va_end(arguments);
}

static const char *comma(struct phrase phrase)
{
	return *phrase.text ? ", " : "";
}

void subject_events(const struct collect_config *config, char *text, size_t size)
{
	struct phrase phrase = {text, size};

	*text = '\0';
	for (size_t i = 0; i < MIN(config->events.count, MOST_NAMED); i++) {
		const struct event *event = &config->events.items[i];

		append(phrase, "%s%s", comma(phrase), event->name);
		if (event_is_clock(event) || (event->kind == EVENT_COUNTER && !config->period))
			append(phrase, " at %" PRIu64 " Hz", config->frequency);
	}
	if (config->events.count > MOST_NAMED)
		append(phrase, " and %zu more", config->events.count - MOST_NAMED);
}

static void append_ids(struct phrase phrase, const char *kind, const id_list *ids)
{
	for (size_t i = 0; i < ids->count; i++) {
		if (i)
			append(phrase, ",%d", ids->items[i]);
		else
			append(phrase, "%s%s %d", comma(phrase), kind, ids->items[i]);
	}
}

static void append_names(struct phrase phrase, const char *kind, const string_list *names)
{
	VEC_FOR_EACH(name, names)
		append(phrase, "%s%s %s", comma(phrase), kind, *name);
}

void subject_targets(const struct target_config *targets, char **command, char *text, size_t size)
{
	struct phrase phrase = {text, size};

	*text = '\0';
	append_ids(phrase, "pid", &targets->pids);
	append_ids(phrase, "tid", &targets->tids);
	append_ids(phrase, "CPU", &targets->cpus);
	append_names(phrase, "comm", &targets->comms);
	append_names(phrase, "cgroup", &targets->cgroups);
	/* Not its arguments: they can hold secrets, and profiles get passed around. */
	if (command)
		append(phrase, "%scommand %s", comma(phrase), basename(command[0]));
	if (!*text)
		append(phrase, "the whole machine");
}
