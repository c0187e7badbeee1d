/* Follows each process's executable mappings over time, and names user stacks by them. */
#pragma once

#include "profile/debug_files.h"
#include "track/code_watch.h"

#include <sys/types.h>

struct user_code;

struct user_code *user_code_open(const struct code_watch_setup *setup, struct error *err);
/*
 * Reads the running processes. Call it once the probes are attached, since mapped files take the
 * descriptors that are left. With `pids`, follows only those threads' processes and their kin.
 */
bool user_code_start(struct user_code *code, const pid_t *pids, size_t pid_count,
		     struct error *err);
void user_code_close(struct user_code *code);

/* `online_ns` is when the CPU came online, or any earlier time. */
bool user_code_add_cpu(struct user_code *code, int cpu, uint64_t online_ns, struct error *err);
/* Readable when user_code_update() has work. That also runs before each batch of stacks. */
int user_code_fd(const struct user_code *code);
bool user_code_update(struct user_code *code, struct error *err);

/* Starts naming into another profile. */
void user_code_use_profile(struct user_code *code, struct profile *profile);
/* No stack from before `time_ns` will come any more. */
void user_code_forget_before(struct user_code *code, uint64_t time_ns, const held_stacks *held);

/*
 * Locations for a stack, in the same order; gives how many. That is fewer where the frame pointer
 * chain went astray, and `cut_short` says whether the stack seems to lack its outer frames.
 * `pid` is in our PID namespace, and 0 for a process outside it.
 */
size_t user_code_name(struct user_code *code, pid_t pid, const struct raw_stack *stack,
		      location_id *locations, bool *cut_short);

/* As go_stack_settle(). A stack that go_stack_has_offers() needs this before it is named. */
size_t user_code_settle_go(struct user_code *code, pid_t pid, const struct raw_stack *stack,
			   uint64_t *addresses);

/* A thread's user registers, as the head of the kernel's struct pt_regs, and its stack from SP up.
 */
struct user_stack_copy {
	pid_t pid;
	uint64_t time_ns;
	const void *registers;
	const void *stack;
	size_t stack_size;
	/* The same stack, as BPF found it by frame pointer. */
	const void *chain;
	size_t chain_depth;
	bool chain_goes_on;
};

/*
 * Unwinds by DWARF into a raw_stack's addresses, and gives the depth. `truncated` is set where the
 * copy of the stack, or `limit`, ended before the outermost frame.
 */
size_t user_code_unwind(struct user_code *code, const struct user_stack_copy *copy,
			uint64_t *addresses, size_t limit, bool *truncated);

/* Keeps the current profile's files open for the call below, even once no process has them. */
void user_code_keep_files(struct user_code *code);
/* The files behind the current profile's mappings. False means out of memory. */
bool user_code_list_binaries(const struct user_code *code, mapped_binaries *binaries);

/* Counts a named stack, leaf first, for the next two calls. */
void user_code_tally(struct user_code *code, pid_t pid, const struct raw_stack *stack,
		     const location_id *locations, size_t depth, uint64_t hits);
/* Says how to name the generated code of processes that have had `fewest` hits in it, or more. */
void user_code_advise(const struct user_code *code, uint64_t fewest, const struct warnings *notes);

/*
 * At the end of each window: adds the names that have come late, and warns, once, if a change may
 * have gone unreported.
 */
void user_code_review(struct user_code *code);
