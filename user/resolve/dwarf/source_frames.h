/* Where one instruction came from. */
#pragma once

#include "util/vec.h"

#include <stdint.h>

/* The strings belong to whatever answered, and come from a file: they are untrusted. */
struct source_frame {
	const char *function; /* maybe mangled; NULL if not known */
	const char *directory; /* what `file` is relative to, or NULL */
	const char *file; /* NULL if not known */
	uint32_t line; /* 0 if not known */
};

/* Innermost first: each is inlined into the next. */
typedef VEC(struct source_frame) source_frames;
