/* A task's IDs and name, in our PID namespace. NULL means the current task, and needs no BTF. */
#pragma once

#include "core/state.h"
#include "task.h"

#define DEEPEST_PID_NAMESPACE 32

/* As bpf_get_current_pid_tgid() packs them. */
#define PID_OF(ids) ((__u32)((ids) >> 32))
#define TID_OF(ids) ((__u32)(ids))

static __always_inline __u64 global_ids(struct task_struct *task)
{
	return task ? (__u64)task->tgid << 32 | (__u32)task->pid : bpf_get_current_pid_tgid();
}

static __always_inline bool in_32_bit_syscall(void)
{
	return kernel_has_btf && ARCH_IN_32_BIT_SYSCALL(bpf_get_current_task_btf());
}

/* Every CPU's idle thread has the ID 0. */
static __always_inline __u32 unique_thread_id(struct task_struct *task)
{
	__u32 tid = TID_OF(global_ids(task));

	return tid ? tid : PID_LIMIT + bpf_get_smp_processor_id();
}

static __noinline __u32 number_in_our_namespace(struct pid *pid)
{
	const char *numbers = (const char *)&pid->numbers[0];
	__u32 deepest = BPF_CORE_READ(pid, level);

	for (__u64 level = 1; level <= DEEPEST_PID_NAMESPACE && level <= deepest; level++) {
		const struct upid *number =
			(const void *)(numbers + level * bpf_core_type_size(struct upid));

		if (BPF_CORE_READ(number, ns, ns.inum) == settings.pid_namespace_inode)
			return BPF_CORE_READ(number, nr);
	}
	return 0;
}

/* 0 for a task outside our namespace. */
static __always_inline __u64 local_ids(struct task_struct *task)
{
	struct bpf_pidns_info ids = {};

	if (!settings.in_pid_namespace)
		return global_ids(task);
	if (kernel_has_btf) {
		struct task_struct *of = task ? task : (void *)bpf_get_current_task();

		ids.tgid = number_in_our_namespace(BPF_CORE_READ(of, group_leader, thread_pid));
		ids.pid = number_in_our_namespace(BPF_CORE_READ(of, thread_pid));
	} else {
		/* This helper fails for a task in a namespace below ours. */
		bpf_get_ns_current_pid_tgid(settings.pid_namespace_device,
					    settings.pid_namespace_inode, &ids, sizeof(ids));
	}
	return (__u64)ids.tgid << 32 | ids.pid;
}

/* `comm` must start out zeroed, and be aligned as a word is. */
static __always_inline void read_comm(struct task_struct *task, char *comm)
{
#ifdef DIRECT_LOADS
	/* Every kernel that has direct loads pads the name with zeros. */
	const __u64 *words = (const __u64 *)(task ? task : bpf_get_current_task_btf())->comm;

	((__u64 *)comm)[0] = words[0];
	((__u64 *)comm)[1] = words[1];
#else
	if (task)
		bpf_core_read_str(comm, COMM_SIZE, &task->comm);
	else
		bpf_get_current_comm(comm, COMM_SIZE);
#endif
}

static __always_inline __u64 cgroup_id(struct task_struct *task)
{
	return task ? BPF_CORE_READ(task, cgroups, dfl_cgrp, kn, id) : bpf_get_current_cgroup_id();
}

static __always_inline __u32 cpu_of(struct task_struct *task)
{
	return task ? BPF_CORE_READ(task, thread_info.cpu) : bpf_get_smp_processor_id();
}

static __always_inline bool is_on_cpu(struct task_struct *task)
{
	/* The field's width differs between kernels. */
	return BPF_CORE_READ_BITFIELD(task, on_cpu);
}
