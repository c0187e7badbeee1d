/* The fields of an address space that we read. CO-RE finds their places in the running kernel. */
#pragma once

#include "task.h"

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct maple_tree {
	unsigned int ma_flags;
};

struct ma_state {
	struct maple_tree *tree;
};

/* The page where uprobes run their copies of instructions. It starts with their trampoline. */
struct xol_area {
	unsigned long vaddr;
};

struct uprobes_state {
	struct xol_area *xol_area;
};

struct mm_struct {
	struct maple_tree mm_mt;
	struct uprobes_state uprobes_state;
};

struct super_block {
	__u32 s_dev;
	unsigned long s_magic;
};

struct inode {
	struct super_block *i_sb;
	unsigned long i_ino;
};

struct vm_special_mapping {
	const char *name;
};

struct vm_userfaultfd_ctx {
	void *ctx;
};

struct vm_area_struct {
	unsigned long vm_start, vm_end, vm_flags, vm_pgoff;
	const struct vm_operations_struct *vm_ops;
	struct file *vm_file;
	void *vm_private_data;
	struct vm_userfaultfd_ctx vm_userfaultfd_ctx;
};

/* Each architecture has one of these, for the number of the system call under way. */
struct pt_regs {
	unsigned long orig_ax;
	int syscallno;
	unsigned int int_code;
	unsigned long gpr[32];
};

#pragma clang attribute pop

#define VM_EXEC 0x4
