/* One PID's mappings, kept up to date. Times are CLOCK_MONOTONIC; false means out of memory. */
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
	struct jit_origin origin; /* of the program that it runs */
	/* A ring of the processes that share its memory without being its threads. */
	struct process *next_sharer, *previous_sharer;
	/* When /proc was read, and through which thread. That shows what was reported before. */
	uint64_t read_from_ns, read_until_ns;
	pid_t read_tid;
	size_t mapped_since_prune;
	uint64_t newest_file_ns, pruned_ns;
	bool was_denied, was_hung, may_be_gone;
	uint64_t gone_ns; /* by then; or 0 */
	LIST_ENTRY(process) link, bucket_link;
};

struct process *process_new(pid_t pid, const struct process_surroundings *surroundings);
void process_free(struct process *process);

/* Another program, or another process, has the PID from `time_ns` on. */
void process_start_anew(struct process *process, uint64_t time_ns);
/* Reports from `time_ns` on were lost. */
bool process_lose_track(struct process *process, uint64_t time_ns);
/* From /proc. At the start, that also stands for the past, when a sleep may have begun. */
bool process_read(struct process *process, bool is_at_start);

bool process_map(struct process *process, pid_t tid, const struct reported_mapping *mapping,
		 uint64_t time_ns);
/* The same for what mremap() has put there. A file comes without its path. */
bool process_remap(struct process *process, pid_t tid, const struct reported_mapping *mapping,
		   uint64_t time_ns);
bool process_inherit(struct process *child, struct process *parent, uint64_t time_ns);
/* For one with generated code: the running parent whose program it still has, or 0. */
pid_t process_forked_from(const struct process *process, uint64_t *forked_ns);
/* Moves `process` into the other's ring of sharers. */
void process_share(struct process *process, struct process *other);

/* False once nothing of it is needed any more. */
bool process_forget_before(struct process *process, uint64_t time_ns);
