/* Asks the kernel which running processes share one address space, as clone(CLONE_VM) leaves them.
 */
#pragma once

#include "track/user/process.h"

/* Processes that have been read from /proc, one for each address space. All zeroes is empty. */
struct sharers {
	void *by_memory; /* a tsearch() tree */
};

void sharers_clear(struct sharers *sharers);

/* Puts the process in the ring of any earlier one that has its memory. False means out of memory.
 */
bool sharers_add(struct sharers *sharers, struct process *process);
/* Whether a process that was not added has the memory of one that was. */
bool sharers_include(const struct sharers *sharers, pid_t pid);

bool threads_share_memory(pid_t a, pid_t b);
