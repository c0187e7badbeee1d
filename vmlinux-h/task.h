/* The fields of a task that we read. CO-RE finds their places in the running kernel. */
#pragma once

#include <linux/types.h>

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct ns_common {
	unsigned int inum;
};

struct pid_namespace {
	struct ns_common ns;
};

struct upid {
	int nr;
	struct pid_namespace *ns;
};

struct pid {
	unsigned int level;
	struct upid numbers[1];
};

struct kernfs_node {
	__u64 id;
};

struct cgroup_subsys_state {
	struct cgroup *cgroup;
	struct cgroup_subsys_state *parent;
};

struct cgroup {
	struct cgroup_subsys_state self;
	struct kernfs_node *kn;
};

struct css_set {
	struct cgroup *dfl_cgrp;
};

struct file {
	struct inode *f_inode;
	void *private_data;
};

struct fdtable {
	struct file **fd;
};

struct files_struct {
	struct fdtable *fdt;
};

struct thread_info {
	unsigned long flags;
	__u32 status;
	__u32 cpu;
};

struct sched_entity {
	unsigned char on_rq;
	__u64 sum_exec_runtime;
	struct cfs_rq *cfs_rq;
};

struct cpu_context {
	unsigned long fp;
};

/* Each architecture has one of these. */
struct thread_struct {
	unsigned long sp, ksp, fsbase;
	struct cpu_context cpu_context;
};

struct llist_head {
	struct llist_node *first;
};

struct task_struct {
	struct thread_info thread_info;
	unsigned int __state;
	unsigned int flags;
	int on_cpu;
	struct sched_entity se;
	_Bool throttled;
	unsigned short migration_disabled;
	int pid, tgid;
	unsigned long nvcsw, nivcsw;
	struct mm_struct *mm;
	struct task_struct *group_leader, *real_parent;
	struct thread_struct thread;
	struct pid *thread_pid;
	struct css_set *cgroups;
	struct files_struct *files;
	char comm[16];
	unsigned long sas_ss_size;
	struct uprobe_task *utask;
	struct llist_head rethooks, kretprobe_instances;
};

struct bpf_iter_meta {
	struct seq_file *seq;
};

struct bpf_iter__task {
	struct bpf_iter_meta *meta;
	struct task_struct *task;
};

#pragma clang attribute pop

#define TASK_INTERRUPTIBLE 0x1
#define TASK_UNINTERRUPTIBLE 0x2
#define TASK_DEAD 0x80
#define TASK_WAKING 0x200
#define TASK_NOLOAD 0x400
#define TASK_NEW 0x800
#define TASK_RTLOCK_WAIT 0x1000
#define TASK_FROZEN 0x8000

#define PF_EXITING 0x00000004
#define PF_KTHREAD 0x00200000
/* PF_IO_WORKER and PF_USER_WORKER: threads of a process that never run its code. */
#define PF_ANY_WORKER 0x00004010
