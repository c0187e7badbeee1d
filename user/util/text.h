/* Text for people: untrusted names made safe to show, and phrases built in fixed buffers. */
#pragma once

#include "util/error.h"

#include <stddef.h>

/*
 * Replaces, in place, each byte of a control character, a line separator, a bidirectional override
 * or broken UTF-8 with '?'. What remains is valid UTF-8 that a terminal only displays.
 */
void text_make_printable(char *text);

/* The edits that turn one into the other, for "did you mean". SIZE_MAX past 255 bytes. */
size_t text_distance(const char *a, const char *b);

/* Adds to the string in `text`, as far as there is room. `separator` follows what was there. */
PRINTF_LIKE(4)
void text_append(char *text, size_t size, const char *separator, const char *format, ...);
#define TEXT_APPEND(array, ...) text_append(array, sizeof(array), __VA_ARGS__)

/* "a, b, c", cut to `limit` names (0 for as many as fit). All zeroes is an empty one. */
struct name_list {
	size_t limit, count, shown;
	char text[640];
};

void name_list_add(struct name_list *list, const char *name);
/* The text, with " and N more" if it was cut. Call it once. */
const char *name_list_finish(struct name_list *list);
