/* The debug file behind each mapping of a profile. */
#pragma once

#include "profile/profile.h"
#include "resolve/dwarf/debug_cache.h"
#include "util/text.h"

/* By mapping_id: the very files that were mapped, where a recording still has them open. */
typedef VEC(struct binary *) mapped_binaries;

/* Set the first four, and zero the rest. */
struct debug_files {
	const char *vmlinux; /* the one that the user named, or NULL */
	string_list modules; /* the .ko files that the user named */
	struct debuginfod *servers; /* or NULL */
	const struct warnings *warnings;

	struct debug_cache cache;
	/* The modules and user files that this profile was the first to miss. */
	struct name_list without_dwarf, replaced;
};

struct mapped_code {
	const struct profile *profile;
	mapping_id mapping;
	enum code_kind kind; /* core, module or user */
	const mapped_binaries *binaries;
};

/*
 * `*info` is valid until the next call, and NULL where there is no DWARF. Only a named file that
 * will not do is an error.
 */
bool debug_files_get(struct debug_files *files, const struct mapped_code *code,
		     struct debug_info **info, struct error *err);
/* Before that profile is freed: warns of what was missing, and closes what has long been idle. */
void debug_files_end_profile(struct debug_files *files);
