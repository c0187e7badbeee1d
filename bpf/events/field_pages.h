/*
 * A string constant is often on a page that its program has not touched, and so cannot be read.
 * The program of a uprobe may sleep, which lets it bring that page in first.
 */
#pragma once

#include "events/fields.h"
#include "memory.h"

#define SMALLEST_PAGE 4096
#define FUSE_SUPER_MAGIC 0x65735546

/* A fault that a process serves could keep us, and our exit, waiting for ever. */
static long check_kernel_serves(struct task_struct *task, struct vm_area_struct *area, void *answer)
{
	struct file *file = area->vm_file;

	if (bpf_core_field_exists(area->vm_userfaultfd_ctx.ctx) &&
	    BPF_CORE_READ(area, vm_userfaultfd_ctx.ctx))
		return 0;
	*(bool *)answer = file && BPF_CORE_READ(file, f_inode, i_sb, s_magic) != FUSE_SUPER_MAGIC;
	return 0;
}

static __always_inline void page_in(__u64 address)
{
	bool kernel_serves = false;
	char byte;

	if (!bpf_probe_read_user(&byte, sizeof(byte), (void *)address))
		return;
	bpf_find_vma(bpf_get_current_task_btf(), address, check_kernel_serves, &kernel_serves, 0);
	if (kernel_serves)
		bpf_copy_from_user(&byte, sizeof(byte), (void *)address);
}

/* Before fields_accept(), and only where uprobes_let_sleep() has said yes. */
static __noinline void fields_page_in(const char *record, __u32 event)
{
	const struct field_program *program = bpf_map_lookup_elem(&field_programs, &event);

	for (__u32 i = 0; program && i < FIELD_MAX_PAGED && i < program->paged_count; i++) {
		__u64 address = 0;

		bpf_probe_read_kernel(&address, sizeof(address), record + program->paged[i]);
		if (!address)
			continue;
		page_in(address);
		if (address % SMALLEST_PAGE >= SMALLEST_PAGE - FIELD_MAX_STRING)
			page_in(address + FIELD_MAX_STRING);
	}
}
