/* Executable mappings as the kernel reports them, in /proc/PID/maps or in a perf record. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct reported_mapping {
	uint64_t start, end, file_offset;
	dev_t device;
	uint64_t inode; /* 0 where there is no file */
	const char *path; /* may end in " (deleted)"; or a name such as "[vdso]"; or empty */
};

/* False unless the line is of an executable mapping. The path points into the line. */
bool proc_maps_parse_line(const char *line, struct reported_mapping *mapping);
