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
