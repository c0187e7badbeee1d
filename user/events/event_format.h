/* A tracepoint's fields, as BPF sees them, from the text of its format file. */
#pragma once

#include "events/tracepoint_names.h"
#include "shared/field_program.h"
#include "util/error.h"
#include "util/scope.h"
#include "util/vec.h"

#include <stdint.h>

/* A name that the tracepoint prints for a value or a bit of one field. */
struct field_constant {
	const char *name;
	uint64_t value;
};

struct event_field {
	const char *name;
	const char *type;
	struct field_place place; /* FIELD_NONE for what is neither an integer nor a string */
	bool is_common;
	VEC(struct field_constant) constants;
};

struct event_format {
	char *event; /* "sched:sched_switch" */
	VEC(struct event_field) fields;
	struct tep_handle *parser; /* owns the fields' strings */
};

struct event_format *event_format_parse(const char *event, const char *text, struct error *err);
struct event_format *event_format_read(const struct tracepoints *all, const char *name,
				       struct error *err);
void event_format_free(struct event_format *format);
DEFINE_AUTO(struct event_format *, event_format_free)

/*
 * A field that can be read; or NULL and a usage error, which lists the fields if there is none of
 * that name. Only then is its errno_value ENOENT.
 */
const struct event_field *event_format_field(const struct event_format *format, const char *name,
					     struct error *err);

/* A field's place in a tracepoint's record, for a kernel whose lack of BTF rules out raw ones. */
bool event_format_locate(const char *tracepoint, const char *field, uint32_t *tracepoint_id,
			 uint32_t *offset, struct error *err);

static inline bool field_is_string(const struct event_field *field)
{
	return field->place.source >= FIELD_CHAR_ARRAY;
}

/* Such a field can be compared as a string or as an address. */
static inline bool field_is_char_pointer(const struct event_field *field)
{
	return field->place.source >= FIELD_KERNEL_POINTER;
}
