#include "events/kind.h"

#include "events/globs.h"
#include "util/basics.h"

bool search_has(const struct event_search *search, const char *name)
{
	VEC_FOR_EACH(event, search->events)
		if (equals(event->name, name))
			return true;
	return false;
}

struct event *search_add(struct event_search *search, const struct event_kind *kind,
			 const char *name, size_t details_size)
{
	event_list *events = search->events;
	AUTO_FREE char *copy = strdup(name);
	AUTO_FREE void *details = details_size ? calloc(1, details_size) : NULL;

	if (!copy || (details_size && !details) || !VEC_RESERVE(events, events->count + 1)) {
		error_no_memory(search->err);
		return NULL;
	}
	events->items[events->count] =
		(struct event){kind, TAKE(copy), events->count, kind->traits, TAKE(details)};
	return &events->items[events->count++];
}

bool search_load_tracepoints(struct event_search *search)
{
	if (!search->tracepoints)
		search->tracepoints = tracepoints_load(search->err);
	return search->tracepoints;
}

bool listing_wants(const struct event_listing *listing, const char *name)
{
	return glob_matches(listing->glob, name) ||
	       glob_matches(listing->glob, tracepoint_bare_name(name));
}

void listing_start_line(struct event_listing *listing, const char *name)
{
	fprintf(listing->out, "%-39s ", name);
	listing->count++;
}
