/* Finds the DWARF of a program or a shared library. */
#pragma once

#include "resolve/dwarf/debug_info.h"

/* The file at an untrusted path, if it is a regular one of that build; or -1. */
int user_files_open_path(const char *path, const char *build_id);
/* Whether the file there is now of another build. */
bool user_files_was_replaced(const char *path, const char *build_id);

/* Descriptors that stay the caller's. Either may be -1. */
struct user_files {
	int binary;
	int debug_file; /* the separate one, where it is known already */
	const char *path; /* of the binary; untrusted */
};

struct debug_info *user_files_open_debug_info(const struct user_files *files,
					      const struct debug_wanted *wanted);
