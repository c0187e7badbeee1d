#include "arch/arch.h"

#include <elf.h>

static unsigned int s390_traits(const uint8_t *end, const uint8_t *after)
{
	bool is_brasl = end[-6] == 0xc0 && (end[-5] & 0xf) == 5;
	bool is_bras = end[-4] == 0xa7 && (end[-3] & 0xf) == 5;
	bool is_bas = end[-4] == 0x4d, is_basr = end[-2] == 0x0d, is_svc = end[-2] == 0x0a;
	bool is_old = STARTS_WITH(after, "\x0a\x77"); /* svc SYS_sigreturn */
	bool is_new = STARTS_WITH(after, "\x0a\xad"); /* svc SYS_rt_sigreturn */

	return site_traits_of(is_brasl || is_bras || is_bas || is_basr, is_svc, is_old || is_new) |
	       (is_old ? SITE_OLD_SIGNAL_RETURN : 0);
}

/* larl %r1, SLOT; lg %r1, 0(%r1); br %r1; and then, except from mold, code for lazy binding. */
static size_t s390_decode_stub(const uint8_t *code, uint64_t address, uint64_t *slot)
{
	if (!STARTS_WITH(code, "\xc0\x10") || !STARTS_WITH(code + 6, "\xe3\x10\x10\0\0\x04"))
		return 0;
	*slot = address + 2 * (uint64_t)(int32_t)__builtin_bswap32(little_endian_32(code + 2));
	return STARTS_WITH(code + 14, "\x0d\x10") /* basr %r1, 0 */ ? 32 : 16;
}

static const struct special_function special_functions[] = {
	{"io_int_handler", ROLE_SAVES_PC},
	{"ext_int_handler", ROLE_SAVES_PC},
	{"pgm_check_handler", ROLE_SAVES_PC},
	{"mcck_int_handler", ROLE_SAVES_PC},
	{"do_io_irq", ROLE_SERVES_INTERRUPT},
	{"do_ext_irq", ROLE_SERVES_INTERRUPT},
	{0},
};

const struct arch arch_s390x = {
	.name = "s390x",
	.needs_linux = "5.15",
	.elf_machine = EM_S390,
	.special_functions = special_functions,
	.site_traits = s390_traits,
	.decode_stub = s390_decode_stub,
	.register_count = 16,
	/* After one argument word and the two of the PSW. */
	.word_of_register = {3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18},
	.word_of_pc = 2,
	.stack_pointer = 15,
	.frame_pointer = ARCH_NO_REGISTER,
	.link_register = 14,
	.arguments = {5, {2, 3, 4, 5, 6}},
	.cfa_bias = 160,
	/* The save area; a word, a siginfo and the head of a ucontext; less one word. */
	.signal_registers = 160 + 8 + 128 + 40 - 8,
	/* The save area and a sigcontext, less one word. */
	.old_signal_registers = 160 + 16 - 8,
	.address_mask = UINT64_MAX,
};
