/* Finds the functions of programs and libraries that "PATH:GLOB" stands for. */
#pragma once

#include "events/uprobe/files.h"
#include "util/intern.h"

struct user_function {
	const struct probed_file *file;
	uint64_t offset; /* in the file */
	const char *name; /* as the glob matched it: demangled, unless the glob was not */
	bool is_clone; /* the compiler may have changed its arguments: .isra, .constprop, .part */
	uint64_t semaphore_offset; /* where this is a USDT probe's site; else 0 */
};

/* All zeroes is an empty one. */
struct user_functions {
	probed_files files;
	VEC(struct user_function) functions; /* by file and offset, one for each */
	size_t path_length; /* of the spec's PATH */
	struct intern names;
};

/*
 * At least one; or an error that suggests the nearest name. `targets` and `warnings` may be NULL.
 * `default_glob` stands in for one that the spec lacks; NULL makes that an error. Clear it anyway.
 */
bool user_functions_find(struct user_functions *found, const char *spec, const char *default_glob,
			 const struct target_config *targets, const struct warnings *warnings,
			 struct error *err);
void user_functions_clear(struct user_functions *found);

/* For `list`: sorts them by name, and prints each behind the KIND:PATH that `event` starts with. */
void user_functions_print(struct user_functions *found, const char *event, FILE *out);
