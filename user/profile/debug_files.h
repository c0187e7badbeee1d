/* The debug file behind each mapping of a profile. */
#pragma once

#include "profile/profile.h"
#include "resolve/dwarf/debug_cache.h"

/* While recording: a new descriptor of the very file behind a user mapping, or -1. */
struct live_files {
	int (*open_binary)(void *context, const struct profile *profile, mapping_id mapping);
	int (*open_debug_file)(void *context, const struct profile *profile, mapping_id mapping);
	void *context;
};

#define DEBUG_FILES_NAMED_IN_WARNING 3

struct missed_files {
	size_t count;
	const char *names[DEBUG_FILES_NAMED_IN_WARNING];
};

/* Set the first three, and zero the rest. */
struct debug_files {
	const char *vmlinux; /* the one that the user named, or NULL */
	struct debuginfod *servers; /* or NULL */
	const struct warnings *warnings;

	struct debug_cache cache;
	/* The modules and user files that this profile was the first to miss. */
	struct missed_files without_dwarf, replaced;
};

void debug_files_clear(struct debug_files *files);

struct mapped_code {
	const struct profile *profile;
	mapping_id mapping;
	enum code_kind kind; /* core, module or user */
	const struct live_files *live; /* or NULL */
};

/*
 * `*info` is valid until the next call, and NULL where there is no DWARF. Only a named vmlinux that
 * will not do is an error.
 */
bool debug_files_get(struct debug_files *files, const struct mapped_code *code,
		     struct debug_info **info, struct error *err);
/* Before that profile is freed: warns of what was missing, and closes what has long been idle. */
void debug_files_end_profile(struct debug_files *files);
