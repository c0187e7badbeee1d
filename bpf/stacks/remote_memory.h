/* Reads a thread's memory from a sleepable program. See include/shared/remote_reads.h. */
#pragma once

#include "core/environment.h"
#include "shared/remote_reads.h"
#include "task.h"

/* What an iterator returns to end its walk. */
#define STOP_VISITING 1

struct remote_reads remote_reads = {};

enum read_result {
	READ_DONE,
	READ_FAILED,
	READ_ABANDONED, /* another program has taken over: write nothing more, and stop */
};

__noinline bool is_stuck(__u32 pid, __u32 tid)
{
	bool is_listed = remote_reads.stuck_count >= MAX_STUCK_THREADS;

#pragma nounroll
	for (__u32 i = 0; !is_listed && i < MAX_STUCK_THREADS; i++) {
		__u32 id = remote_reads.stuck[i];

		is_listed = id == tid || id == WHOLE_PROCESS(pid);
	}
	return is_listed;
}

/* `into` must be on the program's stack, since a read that was abandoned may still write there. */
static __always_inline enum read_result read_remote(struct task_struct *task, void *into,
						    __u32 size, __u64 address)
{
	__u64 number = __sync_fetch_and_add(&remote_reads.count, 1) + 1;

	remote_reads.target = (struct thread_ids){task->tgid, task->pid};
	__sync_lock_test_and_set(&remote_reads.under_way, number);

	long error = bpf_copy_from_user_task(into, size, (void *)address, task, 0);

	if (__sync_val_compare_and_swap(&remote_reads.under_way, number, 0) != number)
		return READ_ABANDONED;
	return error ? READ_FAILED : READ_DONE;
}
