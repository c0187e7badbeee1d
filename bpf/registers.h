/* The head of struct pt_regs, which is user ABI and so needs no BTF. */
#pragma once

#include <linux/types.h>
#include <stdbool.h>

enum {
#if defined(__TARGET_ARCH_x86)
	REG_FRAME = 4,
	REG_IP = 16,
	REG_MODE = 17,
	REG_FLAGS = 18,
	REG_SP = 19,
	REG_COUNT = 21,
	FRAME_RETURN_OFFSET = 8,
#elif defined(__TARGET_ARCH_arm64)
	REG_FRAME = 29,
	REG_LINK = 30,
	REG_SP = 31,
	REG_IP = 32,
	REG_MODE = 33,
	REG_FLAGS = REG_MODE,
	REG_COUNT = 34,
	FRAME_RETURN_OFFSET = 8,
#elif defined(__TARGET_ARCH_s390)
	REG_MODE = 1,
	REG_FLAGS = REG_MODE,
	REG_IP = 2,
	REG_LINK = 17,
	REG_SP = 18,
	REG_FRAME = REG_SP,
	REG_COUNT = 19,
	FRAME_RETURN_OFFSET = 112,
#else
#error "kprobe-prof profiles x86-64, arm64 and s390x"
#endif
};

struct registers {
	__u64 word[REG_COUNT];
};

/* What a perf_event program is given. */
struct perf_context {
	struct registers registers;
	__u64 period;
};

static __always_inline bool in_user_mode(const struct registers *registers)
{
	__u64 mode = registers->word[REG_MODE];

#if defined(__TARGET_ARCH_x86)
	return mode & 3;
#elif defined(__TARGET_ARCH_arm64)
	return !(mode & 0xf);
#else
	return mode >> 48 & 1;
#endif
}

/* Where the function that has just been entered returns to. */
static __always_inline __u64 return_address_at_entry(const struct registers *registers)
{
#if defined(__TARGET_ARCH_x86)
	__u64 address = 0;

	bpf_probe_read_kernel(&address, sizeof(address), (void *)registers->word[REG_SP]);
	return address;
#else
	return registers->word[REG_LINK];
#endif
}
