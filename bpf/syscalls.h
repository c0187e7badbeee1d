/* Picks the syscalls:* events out of raw_syscalls:*. user/collect/syscall_dispatch.h says why. */
#pragma once

#include "state.h"
#include "task.h"

/* By direction and number: the event plus one, or 0. */
const volatile __u16 syscall_events[SYSCALL_DIRECTIONS][SYSCALL_NUMBERS] = {};

/* The arguments or the result follow, at the same offsets as in a record of syscalls:*. */
struct syscall_record {
	__u64 common_fields;
	__u64 number;
};

/* These have numbers of their own, and syscalls:* does not fire for them. */
static __always_inline bool in_32_bit_syscall(void)
{
	struct task_struct *task = bpf_get_current_task_btf();

#ifdef __TARGET_ARCH_x86
	return task->thread_info.status & X86_TS_COMPAT;
#else
	return task->thread_info.flags & ARM64_TIF_32BIT;
#endif
}

/* The attachment's cookie is the direction. */
static __always_inline bool find_syscall_event(struct syscall_record *record, __u32 *event)
{
	__u64 direction = bpf_get_attach_cookie(record), number = record->number;

	if (direction >= SYSCALL_DIRECTIONS || number >= SYSCALL_NUMBERS)
		return false;

	__u32 entry = syscall_events[direction][number];

	*event = entry - 1;
	return entry && !in_32_bit_syscall();
}
