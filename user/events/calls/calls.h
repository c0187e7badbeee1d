/* What syscall: and call: share: the room for open calls, and the hooks that end them early. */
#pragma once

#include "events/kind.h"
#include "shared/call_abi.h"

#define CALL_TRAITS (EVENT_TIMED | EVENT_TAKES_SLOWER | EVENT_HAS_FIELDS | EVENT_CALLS)

/* Takes over `fields`, which may be NULL. NULL sets the search's error. */
struct event *calls_add_event(struct event_search *search, const struct event_kind *kind,
			      const char *name, size_t details_size, struct event_fields *fields);

/* How BPF knows the event's calls. The caller adds the list, and what is a function's own. */
union call_site calls_site_of(const struct event *event);

/* Each kind's steps call these. They do their work for the run's first such event. */
void calls_prepare(struct attachments *attachments, const struct event *event);
event_step calls_attach, calls_flush;

/* Whether no event before this one is of its kind. */
bool calls_is_first_of_kind(const struct collect_config *config, const struct event *event);
