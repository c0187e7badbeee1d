/* Describes struct call_fields for one system call or function. */
#pragma once

#include "events/event_format.h"
#include "shared/call_abi.h"

#define RET_OFFSET offsetof(struct call_fields, ret)
#define ARGUMENT_OFFSET(index) (offsetof(struct call_fields, arguments) + (index) * sizeof(__u64))

/* A whole register, for a value whose type is not known. */
struct event_field call_word(const char *name, size_t offset, bool is_users);

/* One that has `ret`, as given, and `duration`. */
struct event_format *call_format_new(const char *event, struct event_field ret, bool is_users,
				     struct error *err);

/*
 * Adds argN, of the field's type, and the field under its own name if it has one. A parameter that
 * is called like another field can be had only as argN. The field's constants are copied.
 */
bool call_format_add_argument(struct event_format *format, size_t index, struct event_field field,
			      struct error *err);

/* Adds the arguments of a function whose parameters are not known. */
bool call_format_add_words(struct event_format *format, struct error *err);

/* Makes it an error to name any field but `duration`, because `function` is a compiler's clone. */
bool call_format_refuse_clone(struct event_format *format, const char *function, struct error *err);
