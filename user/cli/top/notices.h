/* Holds warnings back while the screen is in use. All zeroes is none. */
#pragma once

#include "util/error.h"

#include <stddef.h>

#define NOTICES_KEPT 32

/* The most recent ones, oldest first, each only once. */
struct notices {
	char messages[NOTICES_KEPT][sizeof(((struct error *)NULL)->message)];
	size_t count;
	size_t forgotten;
};

/* The `emit` of a struct warnings whose context is a struct notices. */
void notices_add(void *context, const char *message);
void notices_print(const struct notices *notices);
