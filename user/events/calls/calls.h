/* What syscall: and call: share: the room for open calls, and the hooks that end them early. */
#pragma once

#include "events/kind.h"
#include "shared/call_abi.h"

#define CALL_PREFIX "call:"
#define CALL_TRAITS (EVENT_TIMED | EVENT_TAKES_SLOWER | EVENT_HAS_FIELDS | EVENT_CALLS)

/* False for NULL. With --weight, the event is no longer timed. */
bool calls_set_fields(struct event *event, struct event_fields *fields);

/* How BPF knows the event's calls. The caller adds the list, and what is a function's own. */
union call_site calls_site_of(const struct event *event);

/* For an event of functions, before the load: the same, with a list of the event's own. */
bool calls_claim_list(struct attachments *attachments, const struct event *event,
		      union call_site *site, struct error *err);

/* Each kind's steps call these. They do their work for the run's first such event. */
void calls_prepare(struct attachments *attachments, const struct event *event);
event_step calls_attach, calls_flush;

/* Whether no event before this one is of its kind. */
bool calls_is_first_of_kind(const struct collect_config *config, const struct event *event);
