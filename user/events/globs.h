/* Shell patterns in the names of events. */
#pragma once

#include <fnmatch.h>
#include <stdbool.h>
#include <string.h>

static inline bool is_glob(const char *pattern)
{
	return strpbrk(pattern, "*?[") != NULL;
}

static inline bool glob_matches(const char *pattern, const char *name)
{
	/* Most names differ in their first letters, and fnmatch() is slow to find that. */
	return strncmp(pattern, name, strcspn(pattern, "*?[\\")) == 0 &&
	       fnmatch(pattern, name, 0) == 0;
}
