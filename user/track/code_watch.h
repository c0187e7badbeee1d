/* What the collector gives to the two watchers of code, and asks of them. */
#pragma once

#include "code_generations.h"
#include "profile/profile.h"

struct code_watch_setup {
	const struct warnings *warnings;
	const int *cpus; /* online now */
	size_t cpu_count;
	int generations_fd; /* for bpf_map__reuse_fd() */
	struct code_generations *generations; /* the same map's memory; raise atomically */
};

/* A stack as it was taken, leaf first, and when: CLOCK_MONOTONIC times of its first and last hit.
 */
struct raw_stack {
	const uint64_t *addresses;
	size_t depth;
	bool leaf_is_exact; /* an interrupted or probed instruction, not a return address */
	uint64_t first_ns, last_ns;
};
