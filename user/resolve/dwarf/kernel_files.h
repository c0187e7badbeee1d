/* Finds the debug files of a kernel and of its modules. */
#pragma once

#include "resolve/dwarf/debug_info.h"

struct kernel_search {
	const char *release; /* untrusted; may be "" */
	const char *vmlinux; /* the one that the user named, or NULL */
	struct debuginfod *servers; /* or NULL */
	string_list modules; /* the .ko files that the user named */
	bool takes_any_build; /* of a module with no known build ID; the caller checks its sizes */
};

bool kernel_files_check_modules(const string_list *modules, struct error *err);

/* Refuses, with the reason, a named vmlinux that is of another build or has no DWARF. */
struct debug_info *kernel_files_open_named(const struct kernel_search *search, const char *build_id,
					   struct error *err);

/* The same for one that is known to be of the right build. */
struct debug_info *kernel_files_open_dwarf(const struct kernel_search *search, struct error *err);
/* `*info` is NULL if no named file is that module's. Refuses one of its name that will not do. */
bool kernel_files_open_named_module(const struct kernel_search *search, const char *name,
				    const char *build_id, struct debug_info **info,
				    struct error *err);

/* Both are NULL where no file of that build has DWARF. */
struct debug_info *kernel_files_open_vmlinux(const struct kernel_search *search,
					     const char *build_id);
struct debug_info *kernel_files_open_module(const struct kernel_search *search, const char *name,
					    const char *build_id);
