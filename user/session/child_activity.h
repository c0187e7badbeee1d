/* Notices a --pid whose work is all done by its children, as a database's or a web server's is. */
#pragma once

#include "collect/config.h"

/* CPU time so far, in clock ticks. */
struct family_time {
	uint64_t own, descendants;
};

/* All zeroes unless --pid is the only choice of processes. */
struct family_time family_time_now(const struct target_config *targets);
void suggest_children(const struct target_config *targets, struct family_time at_start,
		      bool saw_events, const struct warnings *notes);
