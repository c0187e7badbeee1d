/* The labels that come from a cgroup's ID: its path, and its container. */
#pragma once

#include "collect/cgroups.h"
#include "profile/profile.h"
#include "track/containers.h"

struct cgroup_knowledge {
	struct cgroup_names paths;
	struct container_names containers;
};

/* All zeroes is an empty one. */
struct cgroup_labels {
	/* The last window's is kept, for a cgroup that was removed just as that ended. */
	struct cgroup_knowledge now, before;
};

/* Learns what is there now, since it may be gone by the time that its samples are read. */
void cgroup_labels_begin_window(struct cgroup_labels *labels, uint32_t split);
/* After this, the next unknown cgroup or container is looked for again. */
void cgroup_labels_end_drain(struct cgroup_labels *labels);
void cgroup_labels_clear(struct cgroup_labels *labels);

label_value cgroup_label(struct cgroup_labels *labels, uint64_t id, struct profile *profile);
/* 0 outside a container. */
label_value container_label(struct cgroup_labels *labels, uint64_t id, struct profile *profile);
