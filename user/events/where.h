/* Compiles --where and --weight for one event. docs/events.md has the language. */
#pragma once

#include "events/event_format.h"

#define WHERE_MAX_LENGTH 4096
#define WHERE_MAX_NESTING 32

/*
 * Either of `where` and `weight` may be NULL. The error's errno_value is ENOENT if the format lacks
 * a field that they name.
 */
bool where_compile(const struct event_format *format, const char *where, const char *weight,
		   struct field_program *program, struct error *err);
