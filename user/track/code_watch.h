/* What the watchers of kernel code and of user code need to start. */
#pragma once

#include "collect/raw_sample.h"
#include "profile/profile.h"
#include "shared/code_generations.h"

struct code_watch_setup {
	const struct warnings *warnings;
	const int *cpus; /* online now */
	size_t cpu_count;
	int generations_fd; /* for bpf_map__reuse_fd() */
	struct code_generations *generations; /* the same map's memory; raise atomically */
};
