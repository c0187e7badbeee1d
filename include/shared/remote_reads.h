/*
 * Reading another process's memory can block for ever: on its mmap_lock, or on a page whose file
 * system or swap device hangs. So a child of the profiler does it, and is abandoned if it blocks.
 */
#pragma once

#include <linux/types.h>

#define MAX_STUCK_THREADS 64
#define WHOLE_PROCESS(pid) ((pid) | 1U << 31)

struct thread_ids {
	__u32 pid, tid;
};

struct remote_reads {
	/* The number of the read under way, or 0. Whoever swaps it for 0 decides how that ends. */
	__u64 under_way;
	__u64 count;
	struct thread_ids target; /* of that read */
	__u64 stuck_count; /* once it is at the limit, nothing is read */
	__u32 stuck[MAX_STUCK_THREADS]; /* a thread's ID, or WHOLE_PROCESS(); 0 where unused */
};
