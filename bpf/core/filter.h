/* Decides whether a task is a target, and follows a command's descendants. */
#pragma once

#include "core/during/insiders.h"
#include "core/identity.h"

#define DEEPEST_CGROUP 32
#define DEEPEST_UNMARKED_FAMILY 32
#define BY(kind) (1U << (kind))
#define BY_TASK (BY(TARGET_PID) | BY(TARGET_TID) | BY(TARGET_COMMAND))

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__type(key, struct target_key);
	__type(value, __u8);
} targets SEC(".maps");

/*
 * A bit for each possible thread ID, so it cannot fill up. Each fork sets or clears the child's. In
 * a PID namespace, a second set follows for userspace, by the IDs that it knows.
 */
PLAIN_ARRAY(descendants, __u64, SIZED_BY_USERSPACE);

/* The command's PID in our namespace. Its exec marks it as a descendant, and clears this. */
volatile __u32 command_pid = 0;

static __always_inline __u64 *descendant_word(__u32 tid)
{
	__u32 word = tid / 64;

	return bpf_map_lookup_elem(&descendants, &word);
}

static __always_inline bool is_descendant(__u32 tid)
{
	__u64 *word = descendant_word(tid);

	return word && *word >> tid % 64 & 1;
}

static __always_inline void set_descendant(__u32 tid, bool is)
{
	__u64 *word = descendant_word(tid);
	__u64 bit = 1ULL << tid % 64;

	if (word && is)
		__sync_fetch_and_or(word, bit);
	else if (word)
		__sync_fetch_and_and(word, ~bit);
}

static __always_inline void note_fork(__u32 child)
{
	set_descendant(child, is_descendant(TID_OF(global_ids(NULL))));
}

static __always_inline void note_local_fork(struct task_struct *child)
{
	if (settings.in_pid_namespace)
		set_descendant(PID_LIMIT +
				       number_in_our_namespace(BPF_CORE_READ(child, thread_pid)),
			       is_descendant(TID_OF(global_ids(NULL))));
}

static __always_inline void note_exec(void)
{
	if (!command_pid || PID_OF(local_ids(NULL)) != command_pid)
		return;
	command_pid = 0;
	set_descendant(TID_OF(global_ids(NULL)), true);
}

static __always_inline bool is_listed(enum target_kind kind, __u64 number)
{
	if (!(settings.targets & BY(kind)) || !(settings.target_sieve & SIEVE_BIT(number)))
		return false;

	struct target_key key = {.kind = kind, .comm = {}};

	key.number = number;
	return bpf_map_lookup_elem(&targets, &key);
}

/* Parents are mostly visited first, so the walk seldom takes more than a step. */
static __always_inline bool descends_from_target(struct task_struct *task)
{
	struct task_struct *ancestor = task;

	if (is_listed(TARGET_PID, PID_OF(local_ids(task))))
		return true;
	for (int level = 0; level < DEEPEST_UNMARKED_FAMILY; level++) {
		ancestor = BPF_CORE_READ(ancestor, real_parent);
		if (is_descendant(BPF_CORE_READ(ancestor, pid)))
			return true;
	}
	return false;
}

/*
 * A thread that calls exec takes over its process's ID. So those of --tid are also listed by their
 * address, with that ID as the value, since a freed task's address soon goes to another.
 */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__type(key, __u64);
	__type(value, __u32);
} listed_threads SEC(".maps");

/* As settings.target_sieve, for the processes of those threads. */
volatile __u64 listed_threads_sieve = 0;

static __always_inline bool is_renumbered_target(struct task_struct *task)
{
	__u64 ids = global_ids(task);

	if (PID_OF(ids) != TID_OF(ids) || !(listed_threads_sieve & SIEVE_BIT(PID_OF(ids))))
		return false;

	__u64 address = task ? (__u64)task : bpf_get_current_task();
	const __u32 *pid = bpf_map_lookup_elem(&listed_threads, &address);

	return pid && *pid == PID_OF(ids);
}

static __always_inline bool task_matches(struct task_struct *task)
{
	if (settings.targets & BY(TARGET_COMMAND) && is_descendant(TID_OF(global_ids(task))))
		return true;
	if (settings.targets & BY(TARGET_TID) && is_renumbered_target(task))
		return true;
	if (!(settings.targets & (BY(TARGET_PID) | BY(TARGET_TID))))
		return false;

	__u64 ids = local_ids(task);

	return is_listed(TARGET_PID, PID_OF(ids)) || is_listed(TARGET_TID, TID_OF(ids));
}

static __always_inline bool comm_matches(struct task_struct *task)
{
	struct target_key key = {.kind = TARGET_COMM, .comm = {}};

	read_comm(task, key.comm);
	return bpf_map_lookup_elem(&targets, &key);
}

static __noinline bool current_cgroup_matches(void)
{
	for (int level = 0; level < DEEPEST_CGROUP; level++) {
		__u64 id = bpf_get_current_ancestor_cgroup_id(level);

		if (!id || is_listed(TARGET_CGROUP, id))
			return id;
	}
	return false;
}

static __noinline bool other_cgroup_matches(struct task_struct *task)
{
	struct cgroup *cgroup = BPF_CORE_READ(task, cgroups, dfl_cgrp);

	for (int level = 0; cgroup && level < DEEPEST_CGROUP; level++) {
		if (is_listed(TARGET_CGROUP, BPF_CORE_READ(cgroup, kn, id)))
			return true;
		cgroup = BPF_CORE_READ(cgroup, self.parent, cgroup);
	}
	return false;
}

/* A thread must match one of COMMAND, --pid and --tid, if any is given, and every other option. */
static __always_inline bool is_target(struct task_struct *task)
{
	if (settings.targets & BY_TASK && !task_matches(task))
		return false;
	if (settings.targets & BY(TARGET_CPU) && !is_listed(TARGET_CPU, cpu_of(task)))
		return false;
	if (settings.targets & BY(TARGET_COMM) && !comm_matches(task))
		return false;
	if (settings.targets & BY(TARGET_CGROUP))
		return task ? other_cgroup_matches(task) : current_cgroup_matches();
	return true;
}

static __noinline bool current_is_target(void)
{
	return is_target(NULL);
}

/* Whether the calls of --during are followed in the current thread. */
static __always_inline bool is_watched(void)
{
	return running && (!settings.targets || current_is_target());
}

static __always_inline bool is_wanted(void)
{
	return is_watched() && is_in_call(NULL);
}
