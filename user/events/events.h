/* The list of event kinds, and its users: -e, its help, and `list`. */
#pragma once

#include "events/kind.h"

/* Ends with NULL. */
extern const struct event_kind *const event_kinds[];

/* An event that is named twice is listed once. */
bool events_find(const struct event_request *request, const struct warnings *warnings,
		 event_list *events, struct error *err);
void events_clear(event_list *events);

/* Finds the tracepoint that follows a command's forks, where one is needed. */
bool events_locate_forks(struct target_config *targets, struct error *err);

/* Writes the help line of -e. */
void events_describe_syntax(char *text, size_t size);

/* Prints the events whose names contain a word, or match a glob. */
bool events_list(const char *asked, FILE *out, const struct warnings *warnings, struct error *err);
