/* What an event kind builds on: the search that -e starts, and the listing that `list` prints. */
#pragma once

#include "collect/attachments.h"
#include "events/tracepoint_names.h"

struct event_request {
	string_list specs; /* none means "cpu" */
	const char *where, *weight;
	const char *during; /* with it, `where` is for these calls alone */
	string_list split_fields;
	const struct target_config *targets; /* whose view of the files a path is in; or NULL */
	const struct warnings *warnings; /* for hints while the run goes on */
};

struct event_search {
	const struct event_request *request;
	const struct warnings *warnings;
	event_list *events;
	struct tracepoints *tracepoints; /* loaded when first needed */
	struct error *err;
};

bool search_has(const struct event_search *search, const char *name);
/* With `details_size` bytes of zeroed details. NULL sets the search's error. */
struct event *search_add(struct event_search *search, const struct event_kind *kind,
			 const char *name, size_t details_size);
bool search_load_tracepoints(struct event_search *search);

struct event_listing {
	const char *asked; /* as typed */
	const char *glob;
	const struct tracepoints *tracepoints;
	FILE *out;
	size_t count;
};

bool listing_wants(const struct event_listing *listing, const char *name);
/* Prints the name's column. The caller prints the rest of the line. */
void listing_start_line(struct event_listing *listing, const char *name);
