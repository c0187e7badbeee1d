/* Which lock an address is. A lock gets a name only where pointers prove what holds it. */
#pragma once

#include "core/identity.h"
#include "lock.h"
#include "shared/lock_abi.h"

const volatile __u64 variables_start[VARIABLE_RANGES] = {}, variables_size[VARIABLE_RANGES] = {};

/* The struct of this type that would have `lock` as this member. */
#define HOLDING(lock, type, member) ((type *)((lock)-bpf_core_field_offset(type, member)))

static __always_inline struct task_struct___lock *this_task(void)
{
	return (struct task_struct___lock *)bpf_get_current_task();
}

static __always_inline bool is_mmap_lock(__u64 lock)
{
	struct mm_struct___lock *mm = HOLDING(lock, struct mm_struct___lock, mmap_lock);
	struct task_struct___lock *task = this_task();

	/* Another process's, as when ps reads its command line. */
	return BPF_CORE_READ(task, mm) == mm ||
	       (bpf_core_field_exists(mm->owner) && BPF_CORE_READ(mm, owner, mm) == mm);
}

static __always_inline bool is_inode_lock(__u64 lock)
{
	struct inode___lock *inode = HOLDING(lock, struct inode___lock, i_rwsem);

	return BPF_CORE_READ(inode, i_data.host) == inode &&
	       BPF_CORE_READ(inode, i_mapping) == &inode->i_data;
}

static __always_inline bool is_signal_lock(__u64 lock)
{
	struct task_struct___lock *task = this_task();

	return BPF_CORE_READ(task, sighand) == HOLDING(lock, struct sighand_struct, siglock);
}

static __always_inline bool is_run_queue_lock(__u64 lock)
{
	struct rq___lock *queue = NULL;

	if (!bpf_core_field_exists(queue->__lock) || !bpf_core_field_exists(queue->cfs.rq))
		return false;
	queue = HOLDING(lock, struct rq___lock, __lock);
	return BPF_CORE_READ(queue, cfs.rq) == queue &&
	       BPF_CORE_READ(queue, idle, flags) & PF_KTHREAD;
}

/* On PREEMPT_RT, a wait for a rwsem or rwlock is mostly one for the rt_mutex inside it. */
static __always_inline __u64 lock_around(__u64 lock, __u32 flags)
{
	if (flags == LOCK_REAL_TIME && bpf_core_type_exists(struct rwbase_rt))
		return (__u64)HOLDING(lock, struct rwbase_rt, rtmutex);
	return lock;
}

static __always_inline enum lock_container container_of_lock(__u64 lock, __u32 flags)
{
	if (flags & (LOCK_IS_MUTEX | LOCK_PER_CPU))
		return LOCK_IN_UNKNOWN;
	if (is_signal_lock(lock))
		return LOCK_IN_SIGHAND;
	if (flags & LOCK_SPINS)
		return is_run_queue_lock(lock) ? LOCK_IN_RUN_QUEUE : LOCK_IN_UNKNOWN;
	lock = lock_around(lock, flags);
	if (is_mmap_lock(lock))
		return LOCK_IN_MM;
	return is_inode_lock(lock) ? LOCK_IN_INODE : LOCK_IN_UNKNOWN;
}

/* Other addresses are left out, so that a million files' locks make one stack. */
static __always_inline bool may_have_symbol(__u64 lock)
{
	for (int i = 0; i < VARIABLE_RANGES; i++)
		if (lock - variables_start[i] < variables_size[i])
			return true;
	return false;
}

/* Global, so that the verifier checks what follows a call once, not once for each answer. */
__noinline __u64 identify_lock(__u64 lock, __u32 flags)
{
	if (!kernel_has_btf)
		return 0;
	return LOCK_LEAF(flags, container_of_lock(lock, flags), may_have_symbol(lock) ? lock : 0);
}
