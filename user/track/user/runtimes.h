/* Finds the processes that run mostly unnamed generated code, and says how to get it named. */
#pragma once

#include "track/user/address_space.h"

#define RUNTIME_KINDS 16
/* By PID. A process that takes another's place only restarts the count. */
#define COUNTED_PROCESSES 1024

struct anonymous_share {
	pid_t pid;
	uint8_t runtime; /* from 1, once it has had an anonymous stack */
	uint64_t hits, anonymous_hits;
};

/* All zeroes is an empty one. */
struct runtime_tally {
	struct anonymous_share processes[COUNTED_PROCESSES];
	struct anonymous_share worst_of_runtime[RUNTIME_KINDS + 1]; /* the first has a jitdump */
	uint64_t awaited_frames; /* that a jitdump had not named by the end of their window */
};

/* `space` is that of the process, and only needed for an anonymous stack. */
void runtime_tally_add(struct runtime_tally *tally, pid_t pid, uint64_t hits,
		       const struct address_space *space, uint64_t time_ns);
/* A note for each runtime that had such a process, with `fewest` hits or more. */
void runtime_tally_advise(const struct runtime_tally *tally, uint64_t fewest,
			  const struct warnings *notes);
