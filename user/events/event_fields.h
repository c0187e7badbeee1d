/* What an event kind calls to give its events --where, --weight and --split FIELD. */
#pragma once

#include "events/event_format.h"
#include "events/kind.h"
#include "util/text.h"

static inline bool request_reads_fields(const struct event_request *request)
{
	return request->where || request->weight || request->split_fields.count;
}

/*
 * For an event's `fields`. Takes the format, even on failure; a NULL one leaves the error as it is.
 * The error's errno_value is ENOENT if the format lacks a field that the request names.
 */
struct event_fields *event_fields_compile(const struct event_request *request,
					  struct event_format *format, struct error *err);
/* True if BPF would do the same for both. */
bool event_fields_equal(const struct event_fields *a, const struct event_fields *b);
void event_fields_free(struct event_fields *fields);
DEFINE_AUTO(struct event_fields *, event_fields_free)

/* Of a glob's matches, those without the fields are left out, as long as some have them. */
struct glob_omissions {
	size_t added;
	struct name_list left_out;
	struct error first;
};

/* After each attempt to add a match. False if the search's error is one to stop at. */
bool omissions_note(struct glob_omissions *omissions, const struct event_search *search,
		    const char *name, bool is_added);
/* After the last. Warns of those left out; false if that is all of them. */
bool omissions_report(struct glob_omissions *omissions, const struct event_search *search,
		      const char *glob);
