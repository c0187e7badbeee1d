#include "arch/arch.h"

#include <elf.h>
#include <linux/perf_event.h>

#define KERNEL_START UINT64_C(0xc000000000000000)
/* No unwind rule uses the thread pointer, so its place is free for the link register. */
#define PLACE_OF_LINK_REGISTER 13

/* addis r2, r12 or lis r2; then addi r2, r2. They set up the pointer to the file's globals. */
static bool is_global_entry(const uint8_t *code)
{
	uint32_t first = little_endian_32(code) >> 16;

	return (first == 0x3c4c || first == 0x3c40) && little_endian_32(code + 4) >> 16 == 0x3842;
}

static unsigned int ppc64_traits(const uint8_t *end, const uint8_t *after)
{
	uint32_t last = little_endian_32(end - 4);
	bool is_bl = (last & 0xfc000001) == 0x48000001, is_bcl = (last & 0xfc000001) == 0x40000001;
	bool is_bctrl = (last & 0xfc0007ff) == 0x4c000421,
	     is_blrl = (last & 0xfc0007ff) == 0x4c000021;

	return (is_global_entry(after) ? SITE_GLOBAL_ENTRY : 0) |
	       site_traits_of(is_bl || is_bcl || is_bctrl || is_blrl,
			      last == 0x44000002 || last == 0x44000001 /* sc, scv 0 */,
			      /* addi r1, r1, 128; li r0, SYS_rt_sigreturn; sc */
			      STARTS_WITH(after, "\x80\0\x21\x38\xac\0\0\x38\x02\0\0\x44"));
}

/*
 * After an interrupted instruction, the kernel gives both the link register and the slot in which
 * the function would save it. One of them may be left over from an earlier call. It also puts a
 * marker before each such instruction, and ends a kernel stack with the user's.
 */
static size_t tidy_chain(uint64_t *chain, size_t depth, const struct chain_judge *judge)
{
	uint64_t instruction = chain[0], link = 0;
	size_t kept = 1;

	for (size_t i = 1, place = 1; i < depth; i++, place++) {
		uint64_t address = chain[i];
		bool is_stale = false;

		if (address >= PERF_CONTEXT_MAX) {
			place = SIZE_MAX;
			continue;
		}
		if (place == 0) {
			instruction = address;
		} else if (place == 1) {
			is_stale = address && judge->same_function(judge, instruction, address - 1);
			link = is_stale ? 0 : address;
		} else if (place == 2) {
			is_stale = address && link &&
				   judge->same_function(judge, link - 1, address - 1);
		}
		if (address && !is_stale && (address >= KERNEL_START) == judge->is_kernel)
			chain[kept++] = address;
	}
	return kept;
}

static const struct special_function special_functions[] = {
	{"*_common_virt", ROLE_SAVES_PC},
	{"timer_interrupt", ROLE_SERVES_INTERRUPT},
	{"do_IRQ", ROLE_SERVES_INTERRUPT},
	{"__do_irq", ROLE_SERVES_INTERRUPT},
	{"doorbell_exception", ROLE_SERVES_INTERRUPT},
	/* Interrupts that came while they were switched off in software. */
	{"__replay_soft_interrupts", ROLE_SERVES_INTERRUPT},
	{0},
};

const struct arch arch_powerpc64le = {
	.name = "powerpc64le",
	.needs_linux = "6.0",
	.elf_machine = EM_PPC64,
	.special_functions = special_functions,
	.site_traits = ppc64_traits,
	.tidy_chain = tidy_chain,
	.register_count = 32,
	.word_of_register = {0,	 1,  2,	 3,  4,	 5,  6,	 7,  8,	 9,  10, 11, 12, 36, 14, 15,
			     16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31},
	.word_of_pc = 32,
	.stack_pointer = 1,
	.frame_pointer = ARCH_NO_REGISTER,
	.link_register = PLACE_OF_LINK_REGISTER,
	.link_column = 65,
	.arguments = {8, {3, 4, 5, 6, 7, 8, 9, 10}},
	.go_arguments = {9, {3, 4, 5, 6, 7, 8, 9, 10, 14}},
	.calls_without_frame = true,
	/* The smallest frame, and the head of a ucontext and of its sigcontext. */
	.signal_registers = 128 + 168 + 64,
	.address_mask = UINT64_MAX,
	.has_two_entries = true,
	.tells_32_bit_syscalls = true,
};
