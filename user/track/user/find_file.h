/* Gets hold of the very file behind a mapping, whatever has happened to its path. */
#pragma once

#include "resolve/process/proc_maps.h"

/* Who made a mapping. A pid is 0 where it is not known, or /proc cannot be asked about it. */
struct mapper {
	pid_t tid, parent;
	uint64_t unix_ns; /* when; 0 for a mapping that is known to be there now */
};

/* A descriptor for reading, or -1. `path` is the mapping's, without " (deleted)". */
int find_mapped_file(const struct reported_mapping *mapping, const char *path,
		     const struct mapper *mapper);

/* The mapper's root folder, or -1 if that is our own or cannot be had. */
int find_foreign_root(const struct mapper *mapper);

/* As find_mapped_file(), for untrusted_reopen(). */
int locate_mapped_file(const struct reported_mapping *mapping, const char *path,
		       const struct mapper *mapper);
