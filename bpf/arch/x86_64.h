/* x86-64. arch/registers.h says what an architecture provides. */
#pragma once

enum {
	REG_FRAME = 4,
	REG_IP = 16,
	REG_MODE = 17,
	REG_FLAGS = 18,
	REG_SP = 19,
	REG_COUNT = 21,
	FRAME_RETURN_OFFSET = 8,
};

#define CALL_PUSHES_BYTES 8
#define ARCH_FUNCTION_ARGUMENTS 14, 13, 12, 11, 9, 8 /* di, si, dx, cx, r8, r9 */
#define ARCH_FUNCTION_RESULT 10
#define ARCH_SYSCALL_ARGUMENTS 14, 13, 12, 7, 9, 8 /* di, si, dx, r10, r8, r9 */
#define ARCH_SYSCALL_FIELD orig_ax
#define ARCH_MREMAP 25
#define ARCH_MREMAP_32_BIT 163

#define ARCH_SAVED_FRAME_RECORD(task) \
	((task)->thread.sp + bpf_core_field_offset(struct inactive_task_frame, bp))
#define KERNEL_FRAME_LINK_OFFSET 0
#define KERNEL_FRAME_RETURN_OFFSET 8
#define KERNEL_ADDRESS_BITS 0

#define ARCH_IN_32_BIT_SYSCALL(task) ((task)->thread_info.status & 0x2) /* TS_COMPAT */

static __always_inline bool in_user_mode(const __u64 *registers)
{
	return registers[REG_MODE] & 3;
}

static __always_inline __u64 return_address_at_entry(const __u64 *registers)
{
	__u64 address = 0;

	bpf_probe_read_kernel(&address, sizeof(address), (void *)registers[REG_SP]);
	return address;
}

static __always_inline __u64 user_return_address_at_entry(const __u64 *registers)
{
	__u64 address = 0;

	bpf_probe_read_user(&address, sizeof(address), (void *)registers[REG_SP]);
	return address;
}

/* A Go thread's current goroutine is in thread-local storage too, since C does not keep r14. */
#define ARCH_GO_GOROUTINE(task) user_register(task, 1)
#define ARCH_GO_THREAD_LOCALS_END(task) ((task)->thread.fsbase)
#define ARCH_GO_RETURN_ADDRESS(sp, link) user_word(sp)
#define ARCH_GO_CALLBACK_FRAME 40

/* The code segment of 64-bit processes. */
#define ARCH_PLAIN_USER_MODE 0x33
#define ARCH_ORDERS_STORES
#define ARCH_HAS_ORC
