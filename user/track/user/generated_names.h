/*
 * Names a process's generated code: from its jitdump, from its perf map, and from what its
 * ancestors had listed when they forked. Times are CLOCK_MONOTONIC.
 */
#pragma once

#include "track/user/address_space.h"

/* `child` has a copy of the code that `parent` had at that time. */
void generated_names_inherit(struct backing *child, struct backing *parent, uint64_t forked_ns,
			     bool saw_fork);

struct generated_name {
	struct jit_match match;
	bool may_change; /* a record about it may still be in the runtime's buffer */
};

/* `is_inherited`: the memory at the address was mapped before the process was forked. */
struct generated_name generated_names_find(struct backing *backing, uint64_t address,
					   struct time_span span, bool is_inherited);
