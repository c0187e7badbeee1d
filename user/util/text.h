/* Untrusted names, made safe to show. */
#pragma once

#include <stddef.h>

/*
 * Replaces, in place, each byte of a control character, a line separator, a bidirectional override
 * or broken UTF-8 with '?'. What remains is valid UTF-8 that a terminal only displays.
 */
void text_make_printable(char *text);

/* The edits that turn one into the other, for "did you mean". SIZE_MAX past 255 bytes. */
size_t text_distance(const char *a, const char *b);
