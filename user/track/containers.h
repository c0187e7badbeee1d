/*
 * Names containers from their cgroups' paths, and from the links that a Kubernetes node keeps to
 * their logs. It asks no runtime, and reads none of their files, which hold secrets.
 */
#pragma once

#include "util/intern.h"

#define CONTAINER_ID_DIGITS 64
#define CONTAINER_NAME_SIZE 256

/* All zeroes is an empty one. */
struct container_names {
	struct intern ids, names;
	VEC(uint32_t) name_of_id;
	bool is_fresh;
};

void container_names_clear(struct container_names *names);
void container_names_read(struct container_names *names);
/* Takes one entry of the node's list, POD_NAMESPACE_NAME-ID.log, and ignores anything else. */
void container_names_add(struct container_names *names, const char *file);

/*
 * Gives NAMESPACE/POD/NAME, or else the short ID. False if the cgroup is no container's. A miss
 * reads the node's list again, but only once until `is_fresh` is cleared.
 */
bool container_name(struct container_names *names, const char *cgroup,
		    char name[CONTAINER_NAME_SIZE]);
