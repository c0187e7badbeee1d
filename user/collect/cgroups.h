/* Between the paths of version 2 cgroups and the IDs that BPF knows them by. */
#pragma once

#include "collect/config.h"
#include "util/error.h"
#include "util/intern.h"

/* `option` is what needs it, for the error. */
bool cgroups_check_mounted(const char *option, struct error *err);
/* `path` is a directory, or a path below the hierarchy's root as in /proc/PID/cgroup. */
bool cgroup_find_id(const char *path, uint64_t *id, struct error *err);

/* Adds the processes that are now in that cgroup, or below it. */
bool cgroup_list_processes(const char *path, id_list *processes, struct error *err);

/* All zeroes is an empty one. */
struct cgroup_names {
	struct intern ids, paths;
	VEC(uint32_t) path_of_id;
	bool is_fresh;
};

void cgroup_names_clear(struct cgroup_names *names);
void cgroup_names_read(struct cgroup_names *names);
/*
 * The path below the root, or NULL for one that was never seen. A miss reads the hierarchy
 * again, but only once until `is_fresh` is cleared.
 */
const char *cgroup_name(struct cgroup_names *names, uint64_t id);
