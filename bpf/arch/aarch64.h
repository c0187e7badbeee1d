/* arm64. arch/registers.h says what an architecture provides. */
#pragma once

enum {
	REG_FRAME = 29,
	REG_LINK = 30,
	REG_SP = 31,
	REG_IP = 32,
	REG_MODE = 33,
	REG_FLAGS = REG_MODE,
	REG_COUNT = 34,
	FRAME_RETURN_OFFSET = 8,
};

#define CALL_PUSHES_BYTES 0
#define ARCH_FUNCTION_ARGUMENTS 0, 1, 2, 3, 4, 5
#define ARCH_FUNCTION_RESULT 0
#define ARCH_SYSCALL_ARGUMENTS 0, 1, 2, 3, 4, 5
#define ARCH_SYSCALL_FIELD syscallno
#define ARCH_MREMAP 216
#define ARCH_MREMAP_32_BIT 163

#define ARCH_SAVED_FRAME_RECORD(task) ((task)->thread.cpu_context.fp)
#define KERNEL_FRAME_LINK_OFFSET 0
#define KERNEL_FRAME_RETURN_OFFSET 8
#define KERNEL_ADDRESS_BITS 0xffff000000000000

#define ARCH_IN_32_BIT_SYSCALL(task) ((task)->thread_info.flags & 1UL << 22) /* TIF_32BIT */

#define ARCH_GO_GOROUTINE(task) user_register(task, 28)
#define ARCH_GO_RETURN_ADDRESS(sp, link) (link)
#define ARCH_GO_LEAVES_STALE_FRAMES /* before Go 1.21 */

static __always_inline bool in_user_mode(const __u64 *registers)
{
	return !(registers[REG_MODE] & 0xf);
}

static __always_inline __u64 return_address_at_entry(const __u64 *registers)
{
	return registers[REG_LINK];
}

#define user_return_address_at_entry return_address_at_entry
