/* Where a thread's stack waits while the thread is off its CPU. */
#pragma once

#include "state.h"
#include "task.h"

struct sleep {
	__u64 began_ns;
	__u64 counted_until_ns; /* 0 while awake. Whoever swaps it counts the time since. */
	struct sample sample;
};

struct {
	__uint(type, BPF_MAP_TYPE_TASK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, struct sleep);
} sleeps SEC(".maps"),
	/* Sleeps that began before the run. Apart, so that the two writers never meet. */
	early_sleeps SEC(".maps");

struct spare_key {
	__u32 tid, is_early;
};

/*
 * Task storage can be refused with memory to spare: it comes from a small cache that is refilled
 * later, on PREEMPT_RT by a thread. These are allocated in advance, and lent for one sleep.
 */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__type(key, struct spare_key);
	__type(value, struct sleep);
} spare_sleeps SEC(".maps");

/* Saves the look-ups while there is nothing to find. */
volatile __u32 spares_lent = 0;

static __always_inline struct sleep *stored_sleep(struct task_struct *task, bool is_early,
						  __u64 flags)
{
	return is_early ? bpf_task_storage_get(&early_sleeps, task, NULL, flags)
			: bpf_task_storage_get(&sleeps, task, NULL, flags);
}

static __always_inline struct sleep *spare_sleep(struct task_struct *task, bool is_early)
{
	struct spare_key key = {task->pid, is_early};

	return spares_lent ? bpf_map_lookup_elem(&spare_sleeps, &key) : NULL;
}

static __always_inline struct sleep *find_sleep(struct task_struct *task, bool is_early)
{
	struct sleep *sleep = stored_sleep(task, is_early, 0);

	return sleep ? sleep : spare_sleep(task, is_early);
}

static __always_inline struct sleep *sleep_of(struct task_struct *task)
{
	struct sleep *sleep = find_sleep(task, false);

	return sleep ? sleep : find_sleep(task, true);
}

static __always_inline struct sleep *make_sleep(struct task_struct *task, bool is_early)
{
	static const struct sleep blank = {};
	struct sleep *sleep = stored_sleep(task, is_early, BPF_LOCAL_STORAGE_GET_F_CREATE);

	if (sleep)
		return sleep;

	struct spare_key key = {task->pid, is_early};

	if (!bpf_map_update_elem(&spare_sleeps, &key, &blank, BPF_NOEXIST))
		__sync_fetch_and_add(&spares_lent, 1);
	return spare_sleep(task, is_early);
}

/* An early sleep keeps its spare, since the program that found it may still be writing there. */
static __always_inline void return_spare(struct task_struct *task)
{
	struct spare_key key = {task->pid, false};

	if (spare_sleep(task, false) && !bpf_map_delete_elem(&spare_sleeps, &key))
		__sync_fetch_and_add(&spares_lent, -1);
}
