/* The addresses that the linker gave names to, such as _stext. All zeroes is an empty set. */
#pragma once

#include "util/intern.h"

struct markers {
	struct intern names;
	VEC(uint64_t) addresses;
};

void markers_clear(struct markers *markers);

/* Ignores a name that cannot be a marker, or that is known already. False means out of memory. */
bool markers_note(struct markers *markers, const char *name, uint64_t address);
bool markers_find(const struct markers *markers, const char *name, uint64_t *address);

/* A symbol whose run-time address tells how far the kernel was moved from its link address. */
struct anchor {
	const char *name; /* NULL if there is none */
	uint64_t address;
};

struct anchor markers_anchor(const struct markers *markers);
