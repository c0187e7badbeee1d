#include "arch/arch.h"

#include <elf.h>

static unsigned int arm64_traits(const uint8_t *end, const uint8_t *after)
{
	uint32_t last = little_endian_32(end - 4);
	bool is_bl = (last & 0xfc000000) == 0x94000000;
	bool is_blr = (last & 0xfefff000) == 0xd63f0000; /* also with pointer authentication */

	return site_traits_of(is_bl || is_blr, ENDS_WITH(end, "\x01\0\0\xd4") /* svc #0 */,
			      /* mov x8, #SYS_rt_sigreturn; svc #0 */
			      STARTS_WITH(after, "\x68\x11\x80\xd2\x01\0\0\xd4"));
}

/* [bti c]; adrp x16, PAGE; ldr x17, [x16, OFFSET]; add x16, x16, OFFSET; [autia1716]; br x17 */
static size_t arm64_decode_stub(const uint8_t *code, uint64_t address, uint64_t *slot)
{
	size_t at = STARTS_WITH(code, "\x5f\x24\x03\xd5") ? 4 : 0;
	uint32_t adrp = little_endian_32(code + at), load = little_endian_32(code + at + 4);
	uint64_t pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3), sign = 1 << 20;

	if ((adrp & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211)
		return 0;
	*slot = ((((address + at) >> 12) + (pages ^ sign) - sign) << 12) +
		(load >> 10 & 0xfff) * sizeof(*slot);
	for (at += 8; at < PLT_STUB_WINDOW; at += 4)
		if (STARTS_WITH(code + at, "\x20\x02\x1f\xd6"))
			return at + 4;
	return 0;
}

/*
 * A signature takes the bits that this kernel's addresses leave free. XPACLRI clears those in the
 * link register, and does nothing on a processor that cannot sign.
 */
static uint64_t strip_signature(uint64_t address)
{
#ifdef __aarch64__
	register uint64_t link __asm__("x30") = address;

	__asm__("hint #7" : "+r"(link));
	address = link;
#endif
	return address;
}

static const struct special_function special_functions[] = {
	/* The handlers are ordinary functions, which the entry code calls. */
	{"el1h_64_irq_handler", ROLE_SERVES_INTERRUPT},
	{"el1h_64_fiq_handler", ROLE_SERVES_INTERRUPT},
	{"el1h_64_sync_handler", 0},
	{"el1h_64_error_handler", 0},
	{"el1h_64_irq", ROLE_INTERRUPT_ENTRY},
	{"el1h_64_fiq", ROLE_INTERRUPT_ENTRY},
	{"el1h_64_", ROLE_SAVES_PC},
	/* From user mode. Not the entry code, which also does the thread's own work on its way
	   back. */
	{"do_interrupt_handler", ROLE_SERVES_INTERRUPT},
	{"gic_handle_irq", ROLE_SERVES_INTERRUPT},
	{0},
};

const struct arch arch_aarch64 = {
	.name = "aarch64",
	.needs_linux = "5.18",
	.elf_machine = EM_AARCH64,
	.special_functions = special_functions,
	.site_traits = arm64_traits,
	.decode_stub = arm64_decode_stub,
	.register_count = 32,
	.word_of_register = {0,	 1,  2,	 3,  4,	 5,  6,	 7,  8,	 9,  10, 11, 12, 13, 14, 15,
			     16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31},
	.word_of_pc = 32,
	.stack_pointer = 31,
	.frame_pointer = 29,
	.link_register = 30,
	.arguments = {8, {0, 1, 2, 3, 4, 5, 6, 7}},
	.go_arguments = {9, {0, 1, 2, 3, 4, 5, 6, 7, 8}},
	/* A siginfo, the head of a ucontext, and the fault address. */
	.signal_registers = 128 + 176 + 8,
	.address_mask = (UINT64_C(1) << 52) - 1,
	.strip_signature = strip_signature,
	.tells_32_bit_syscalls = true,
};
