/* What an event kind calls to give its events --where, --weight and --split FIELD. */
#pragma once

#include "events/event_format.h"
#include "events/kind.h"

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
void event_fields_free(struct event_fields *fields);
DEFINE_AUTO(struct event_fields *, event_fields_free)
