/* The files of one output under --interval: a name for each window, and only so many kept. */
#pragma once

#include "util/error.h"
#include "util/vec.h"

#include <limits.h>
#include <time.h>

struct rotation {
	const char *pattern;
	size_t keep; /* 0 keeps all */
	VEC(char *) kept; /* oldest first */
	char path[PATH_MAX];
	char plain[PATH_MAX - sizeof("~4294967295")]; /* `path` without its repeat number */
	unsigned repeat;
};

/* Whether each window gets a file of its own, rather than going to one stream. */
bool rotation_has_fields(const char *pattern);

/* With a limit, files from earlier runs that the pattern could have named count towards it. */
bool rotation_open(struct rotation *rotation, const char *pattern, size_t keep, struct error *err);
void rotation_close(struct rotation *rotation);

/* Sets `path`, to one that no file has yet: "~2", "~3" and so on go before the ending. */
bool rotation_name(struct rotation *rotation, time_t start, struct error *err);
/* If `path` has been written, removes the oldest files over the limit. */
bool rotation_prune(struct rotation *rotation, struct error *err);
/* Removes the same files before `path` has been written, for a disk that is full of them. */
bool rotation_prune_early(struct rotation *rotation, struct error *err);
