/* Finds the debug files of a kernel and of its modules. */
#pragma once

#include "resolve/dwarf/debug_info.h"

struct kernel_search {
	const char *release; /* untrusted; may be "" */
	const char *vmlinux; /* the one that the user named, or NULL */
	struct debuginfod *servers; /* or NULL */
};

/* Refuses, with the reason, a named vmlinux that is of another build or has no DWARF. */
struct debug_info *kernel_files_open_named(const struct kernel_search *search, const char *build_id,
					   struct error *err);

/* Both are NULL where no file of that build has DWARF. */
struct debug_info *kernel_files_open_vmlinux(const struct kernel_search *search,
					     const char *build_id);
struct debug_info *kernel_files_open_module(const struct kernel_search *search, const char *name,
					    const char *build_id);
