/* One pid's mappings, kept up to date. Times are CLOCK_MONOTONIC; false means out of memory. */
#pragma once

#include "track/user/address_space.h"

struct process_surroundings {
	struct backings *backings;
	bool has_procfs;
};

struct process {
	pid_t pid, parent;
	const struct process_surroundings *surroundings;
	struct address_space space;
	struct backing *generated; /* all of its anonymous code, once it has some */
	/* When /proc was read. That already shows what was reported before. */
	uint64_t read_from_ns, read_until_ns;
	size_t mapped_since_prune;
	uint64_t newest_file_ns, pruned_ns;
	bool was_denied, may_be_gone;
	uint64_t gone_ns; /* by then; or 0 */
	LIST_ENTRY(process) link;
};

void process_clear(struct process *process);

/* Ends all that it has mapped. */
void process_start_anew(struct process *process, uint64_t time_ns);
/* From /proc. Before profiling starts, that also stands for the past, when a sleep may have begun.
 */
bool process_read(struct process *process, bool is_at_start);
bool process_map(struct process *process, pid_t tid, const struct reported_mapping *mapping,
		 uint64_t time_ns);
bool process_inherit(struct process *child, const struct process *parent, uint64_t time_ns);

bool process_was_gone_by(struct process *process, uint64_t time_ns);
void process_forget_before(struct process *process, uint64_t time_ns);
