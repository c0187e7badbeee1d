/* Picks the syscalls:* events out of raw_syscalls:*. user/events/syscall_dispatch.h says why. */
#pragma once

#include "arch/registers.h"
#include "core/state.h"
#include "task.h"

/* By direction and number: the event plus one, or 0. */
const volatile __u16 syscall_events[SYSCALL_DIRECTIONS][SYSCALL_NUMBERS] = {};

/* The arguments or the result follow, at the same offsets as in a record of syscalls:*. */
struct syscall_record {
	__u64 common_fields;
	__u64 number;
};

/* The attachment's cookie is the direction. */
static __always_inline bool find_syscall_event(struct syscall_record *record, __u32 *event)
{
	__u64 direction = bpf_get_attach_cookie(record), number = record->number;

	if (direction >= SYSCALL_DIRECTIONS || number >= SYSCALL_NUMBERS)
		return false;

	__u32 entry = syscall_events[direction][number];

	*event = entry - 1;
	/* 32-bit calls have numbers of their own, and syscalls:* does not fire for them. */
	return entry && !ARCH_IN_32_BIT_SYSCALL(bpf_get_current_task_btf());
}
