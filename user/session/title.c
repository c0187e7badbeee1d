#include "session/title.h"

#include "util/basics.h"
#include "util/text.h"

#include <inttypes.h>

#define MOST_NAMED 3

void title_events(const struct collect_config *config, char *title)
{
	struct name_list list = {.limit = MOST_NAMED};

	VEC_FOR_EACH(event, &config->events) {
		char text[TITLE_SIZE] = "";

		if (event->traits & EVENT_CHOOSES)
			continue;
		TEXT_APPEND(text, "", "%s", event->name);
		if (event_frequency(config, event))
			TEXT_APPEND(text, " ", "at %" PRIu64 " Hz", config->frequency);
		name_list_add(&list, text);
	}
	text_append(title, TITLE_SIZE, "", "%s", name_list_finish(&list));
}

static void append_ids(char *title, const char *kind, const id_list *ids)
{
	if (ids->count)
		text_append(title, TITLE_SIZE, ", ", "%s %d", kind, ids->items[0]);
	for (size_t i = 1; i < ids->count; i++)
		text_append(title, TITLE_SIZE, ",", "%d", ids->items[i]);
}

void title_targets(const struct target_config *targets, char **command, char *title)
{
	append_ids(title, "pid", &targets->pids);
	if (targets->children)
		text_append(title, TITLE_SIZE, " ", "and descendants");
	append_ids(title, "tid", &targets->tids);
	append_ids(title, "CPU", &targets->cpus);
	VEC_FOR_EACH(name, &targets->comms)
		text_append(title, TITLE_SIZE, ", ", "comm %s", *name);
	VEC_FOR_EACH(path, &targets->cgroups)
		text_append(title, TITLE_SIZE, ", ", "cgroup %s", *path);
	/* Not its arguments: they can hold secrets, and profiles get passed around. */
	if (command)
		text_append(title, TITLE_SIZE, ", ", "command %s", basename(command[0]));
	if (!*title)
		text_append(title, TITLE_SIZE, "", "the whole machine");
}

#define ADD_OPTION(title, ...) text_append(title, OPTIONS_TITLE_SIZE, " ", __VA_ARGS__)

/* Equal values are always spelt alike, so that profiles can be told apart by the text. */
static void append_duration(char *title, const char *option, uint64_t ns)
{
	if (ns % NS_PER_MS)
		ADD_OPTION(title, "%s %.15gus", option, (double)ns / NS_PER_US);
	else if (ns)
		ADD_OPTION(title, "%s %" PRIu64 "ms", option, ns / NS_PER_MS);
}

static void append_sleep_options(const struct collect_config *config, char *title)
{
	static const char letters[] = SLEEP_STATE_LETTERS;
	const uint32_t every_state = (1U << strlen(letters)) - 1;
	char states[2 * sizeof(letters)] = "";

	for (size_t bit = 0; letters[bit]; bit++)
		if (config->sleep_states >> bit & 1)
			TEXT_APPEND(states, ",", "%c", letters[bit]);
	if ((config->sleep_states & every_state) != every_state)
		ADD_OPTION(title, "--state %s", states);
	append_duration(title, "--min-block", config->min_sleep_ns);
}

void title_event_options(const struct collect_config *config, const struct event *event,
			 char title[OPTIONS_TITLE_SIZE])
{
	if (event->traits & EVENT_HAS_FIELDS && config->where && !config->during)
		ADD_OPTION(title, "--where '%s'", config->where);
	if (event->traits & EVENT_SLEEPS)
		append_sleep_options(config, title);
	if (event->traits & EVENT_TAKES_SLOWER)
		append_duration(title, "--slower", events_slower_ns(config));
	if (event->traits & EVENT_CLOCK && config->idle)
		ADD_OPTION(title, "--idle");
}

void title_during(const struct collect_config *config, char title[OPTIONS_TITLE_SIZE])
{
	if (!config->during)
		return;
	ADD_OPTION(title, "--during %s", config->during);
	append_duration(title, "--slower", config->slower_ns);
	if (config->where)
		ADD_OPTION(title, "--where '%s'", config->where);
}

void title_stack_options(const struct collect_config *config, char *title)
{
	if (!config->user_stacks)
		text_append(title, TITLE_SIZE, " ", "--kernel-only");
	if (!config->kernel_stacks || config->hides_kernel_stacks)
		text_append(title, TITLE_SIZE, " ", "--user-only");
	if (config->user_stack_bytes)
		text_append(title, TITLE_SIZE, " ", "--user-unwinder dwarf");
	if (config->wakers)
		text_append(title, TITLE_SIZE, " ", "--wakers");
	VEC_FOR_EACH(field, &config->split_fields)
		text_append(title, TITLE_SIZE, " ", "--split %s", *field);
}
