/* s390x. arch/registers.h says what an architecture provides. */
#pragma once

enum {
	REG_MODE = 1,
	REG_FLAGS = REG_MODE,
	REG_IP = 2,
	REG_LINK = 17,
	REG_SP = 18,
	REG_FRAME = REG_SP,
	REG_COUNT = 19,
	FRAME_RETURN_OFFSET = 112,
};

#define CALL_PUSHES_BYTES 0
#define ARCH_FUNCTION_ARGUMENTS 5, 6, 7, 8, 9, 10 /* r2 to r6; the last is none */
#define ARCH_FUNCTION_RESULT 5
#define ARCH_SYSCALL_ARGUMENTS 5, 6, 7, 8, 9, 10 /* r2 to r7 */
#define ARCH_SYSCALL_FIELD int_code
#define ARCH_MREMAP 163
#define ARCH_MREMAP_32_BIT 163

#define ARCH_IN_32_BIT_SYSCALL(task) false /* never asked */

static __always_inline bool in_user_mode(const __u64 *registers)
{
	return registers[REG_MODE] >> 48 & 1;
}

static __always_inline __u64 return_address_at_entry(const __u64 *registers)
{
	return registers[REG_LINK];
}

#define user_return_address_at_entry return_address_at_entry

#define ARCH_HAS_BACK_CHAIN
#define ARCH_FINDS_ENTRY_REGISTERS
#define ARCH_SAVED_FRAME_RECORD(task) ((task)->thread.ksp)
#define KERNEL_FRAME_LINK_OFFSET 152
#define KERNEL_FRAME_RETURN_OFFSET 136
#define KERNEL_ADDRESS_BITS 0
#define KERNEL_FRAME_SIZE 160

/* Each stretch of the kernel's back chain ends below the registers that were saved on entry. */
static __noinline __attribute__((unused)) bool find_entry_registers(__u64 frame, __u64 *into)
{
	/* Otherwise clang 19 works the result out from a register that it has not set. */
	volatile bool is_found = false;

	for (__u32 depth = 0; frame && depth < MAX_FRAMES; depth++) {
		__u64 outer;

		if (bpf_probe_read_kernel(&outer, sizeof(outer),
					  (void *)(frame + KERNEL_FRAME_LINK_OFFSET)))
			break;
		if (!outer) {
			bpf_probe_read_kernel(into, REG_COUNT * sizeof(*into),
					      (void *)(frame + KERNEL_FRAME_SIZE));
			if (in_user_mode(into)) {
				is_found = true;
				break;
			}
			outer = into[REG_SP];
		}
		frame = outer;
	}
	return is_found;
}
