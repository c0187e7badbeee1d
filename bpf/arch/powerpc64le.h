/* ppc64le. arch/registers.h says what an architecture provides. */
#pragma once

enum {
	REG_SP = 1,
	REG_FRAME = REG_SP,
	REG_IP = 32,
	REG_MODE = 33,
	REG_FLAGS = REG_MODE,
	REG_FIRST_ARGUMENT = 34, /* of a system call, whose result replaces it in r3 */
	REG_LINK = 36,
	REG_COUNT = 37,
	FRAME_RETURN_OFFSET = 16,
};

#define ARCH_PERF_REGISTER_WORDS 44

#define CALL_PUSHES_BYTES 0
#define ARCH_FUNCTION_ARGUMENTS 3, 4, 5, 6, 7, 8
#define ARCH_FUNCTION_RESULT 3
#define ARCH_SYSCALL_ARGUMENTS REG_FIRST_ARGUMENT, 4, 5, 6, 7, 8
#define ARCH_SYSCALL_FIELD gpr[0]
#define ARCH_MREMAP 163
#define ARCH_MREMAP_32_BIT 163

#define ARCH_HAS_BACK_CHAIN
#define ARCH_CHAIN_HAS_LINK_REGISTER
/* The first frame's slot for a return address is not filled, and the second is __switch_to's. */
#define ARCH_SAVED_FRAME_RECORD(task) kernel_word(kernel_word((task)->thread.ksp))
#define ARCH_FRAMES_BEFORE_RECORD 2
#define KERNEL_FRAME_LINK_OFFSET 0
#define KERNEL_FRAME_RETURN_OFFSET 16
#define KERNEL_ADDRESS_BITS 0

#define ARCH_IN_32_BIT_SYSCALL(task) ((task)->thread_info.flags & 1UL << 20) /* TIF_32BIT */

static __always_inline bool in_user_mode(const __u64 *registers)
{
	return registers[REG_MODE] & 1 << 14; /* MSR_PR */
}

static __always_inline __u64 return_address_at_entry(const __u64 *registers)
{
	return registers[REG_LINK];
}

#define user_return_address_at_entry return_address_at_entry
