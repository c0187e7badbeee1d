#include "track/cgroup_labels.h"

#include <inttypes.h>

static void forget(struct cgroup_knowledge *known)
{
	cgroup_names_clear(&known->paths);
	container_names_clear(&known->containers);
}

void cgroup_labels_begin_window(struct cgroup_labels *labels, uint32_t split)
{
	forget(&labels->before);
	labels->before = labels->now;
	labels->before.paths.is_fresh = labels->before.containers.is_fresh = true;
	labels->now = (struct cgroup_knowledge){0};
	if (split & (SPLIT_CGROUP | SPLIT_CONTAINER))
		cgroup_names_read(&labels->now.paths);
	if (split & SPLIT_CONTAINER)
		container_names_read(&labels->now.containers);
	cgroup_labels_end_drain(labels);
}

void cgroup_labels_end_drain(struct cgroup_labels *labels)
{
	labels->now.paths.is_fresh = labels->now.containers.is_fresh = false;
}

void cgroup_labels_clear(struct cgroup_labels *labels)
{
	forget(&labels->now);
	forget(&labels->before);
}

/* Also gives the knowledge that had it. */
static const char *path_of(struct cgroup_labels *labels, uint64_t id,
			   struct cgroup_knowledge **known)
{
	const char *path = cgroup_name(&labels->now.paths, id);

	*known = path ? &labels->now : &labels->before;
	return path ? path : cgroup_name(&labels->before.paths, id);
}

label_value cgroup_label(struct cgroup_labels *labels, uint64_t id, struct profile *profile)
{
	struct cgroup_knowledge *known;
	const char *path = path_of(labels, id, &known);
	char number[32];

	snprintf(number, sizeof(number), "id %" PRIu64, id);
	return profile_add_string(profile, path ? path : number);
}

label_value container_label(struct cgroup_labels *labels, uint64_t id, struct profile *profile)
{
	struct cgroup_knowledge *known;
	const char *path = path_of(labels, id, &known);
	char name[CONTAINER_NAME_SIZE];

	if (!path)
		return profile_add_string(profile, "unknown");
	return container_name(&known->containers, path, name) ? profile_add_string(profile, name)
							      : 0;
}
