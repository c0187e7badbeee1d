/*
 * Every followed process's address space, kept up by the kernel's records, and read from /proc
 * where there are none. Times are CLOCK_MONOTONIC, and false means out of memory.
 */
#pragma once

#include "collect/raw_sample.h"
#include "track/user/address_space.h"

struct processes;

/*
 * Follows `pids`, their descendants and those that share their memory; or with none, all. Reads
 * what they have mapped.
 */
struct processes *processes_new(const pid_t *pids, size_t pid_count,
				const struct warnings *warnings);
void processes_free(struct processes *processes);

/* What the kernel reports, in order of time. */
bool processes_map(struct processes *processes, pid_t pid, pid_t tid,
		   const struct reported_mapping *mapping, uint64_t time_ns);
/* What mremap() has put there. `path` is NULL for a file. */
bool processes_remap(struct processes *processes, pid_t pid, pid_t tid,
		     const struct reported_mapping *mapping, uint64_t time_ns);
bool processes_fork(struct processes *processes, pid_t parent_pid, pid_t parent_tid, pid_t pid,
		    uint64_t time_ns);
/* The process that this thread has just made shares its memory. */
bool processes_share(struct processes *processes, pid_t parent_pid, pid_t parent_tid,
		     uint64_t time_ns);
bool processes_exec(struct processes *processes, pid_t pid, uint64_t time_ns);
void processes_leader_exit(struct processes *processes, pid_t pid);
/* Reports after `time_ns` were lost. Nothing is known from then until /proc has been read again. */
bool processes_resync(struct processes *processes, uint64_t time_ns);

void processes_forget_before(struct processes *processes, uint64_t time_ns,
			     const held_stacks *held);

/* NULL for a process that is not followed. Warns of one that could not be read. */
const struct address_space *processes_find(struct processes *processes, pid_t pid);
