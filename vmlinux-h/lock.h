/* The structs that hold well-known locks. Only the places of the locks are used, not their types.
 */
#pragma once

#include <linux/types.h>

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct any_lock {
	char unused; /* clang 19 crashes on a field whose struct is empty */
};

struct task_struct___lock {
	struct mm_struct___lock *mm;
	struct sighand_struct *sighand;
};

struct mm_struct___lock {
	struct task_struct___lock *owner;
	struct any_lock mmap_lock;
};

struct sighand_struct {
	struct any_lock siglock;
};

struct address_space___lock {
	struct inode___lock *host;
};

struct inode___lock {
	struct address_space___lock *i_mapping;
	struct any_lock i_rwsem;
	struct address_space___lock i_data;
};

struct cfs_rq___lock {
	struct rq___lock *rq;
};

struct rq___lock {
	struct any_lock __lock;
	struct cfs_rq___lock cfs;
	struct task_struct *idle;
	int cpu;
};

/* A rwsem or rwlock of PREEMPT_RT. */
struct rwbase_rt {
	struct any_lock rtmutex;
};

#pragma clang attribute pop
