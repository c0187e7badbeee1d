/* What `top` remembers of a run, in memory that does not grow with its length. */
#pragma once

#include "profile/profile.h"

#define HISTORY_WINDOWS 10
#define HISTORY_MOST_STACKS 250000

enum history_span {
	SPAN_RECENT, /* the last HISTORY_WINDOWS windows */
	SPAN_WHOLE, /* since the start, or since it last started again */
};

/* All zeroes is an empty one. */
struct history {
	struct profile *windows[HISTORY_WINDOWS];
	size_t oldest;
	struct profile *whole; /* without levels, which history_profile() takes from the newest */
};

void history_clear(struct history *history);

/*
 * Takes over `window`, even on failure. Past HISTORY_MOST_STACKS the whole starts again from this
 * window, with a warning.
 */
bool history_add(struct history *history, struct profile *window, const struct warnings *warnings,
		 struct error *err);

/* A copy, for the caller to free. */
struct profile *history_profile(const struct history *history, enum history_span span,
				struct error *err);

#define NOTICES_KEPT 32

/* Warnings, held back while the screen is in use: the most recent, oldest first, each once. */
struct notices {
	char messages[NOTICES_KEPT][sizeof(((struct error *)NULL)->message)];
	size_t count;
	size_t forgotten;
};

/* The `emit` of a struct warnings whose context is a struct notices. */
void notices_add(void *context, const char *message);
void notices_print(const struct notices *notices);
