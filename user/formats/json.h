#pragma once

#include <stdio.h>
#include <string.h>

/* `text` has been through text_make_printable(). The characters in `as_hex` become \u escapes. */
static inline void json_write_string(FILE *out, const char *text, const char *as_hex)
{
	putc_unlocked('"', out);
	for (; *text; text++) {
		if (strchr(as_hex, *text))
			fprintf(out, "\\u%04x", *text);
		else if (*text == '"' || *text == '\\')
			fprintf(out, "\\%c", *text);
		else
			putc_unlocked(*text, out);
	}
	putc_unlocked('"', out);
}
