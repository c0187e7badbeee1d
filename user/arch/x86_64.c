#include "arch/arch.h"

#include <elf.h>

#define X86_CALL_RELATIVE 0xe8
#define X86_CALL_RELATIVE_LENGTH 5
#define X86_GROUP_5 0xff
#define X86_GROUP_5_CALL 2
#define X86_LONGEST_CALL 7

/* From the opcode on: its ModRM byte says whether a SIB byte and a displacement follow. */
static bool is_x86_indirect_call(const uint8_t *code, int length)
{
	int mode = code[1] >> 6, operation = code[1] >> 3 & 7, base = code[1] & 7;

	if (code[0] != X86_GROUP_5 || operation != X86_GROUP_5_CALL)
		return false;
	if (mode == 3)
		return length == 2;

	bool has_sib = base == 4;

	if (has_sib && length > 2)
		base = code[2] & 7;

	int displacement = mode == 1 ? 1 : mode == 2 || base == 5 ? 4 : 0;

	return length == 2 + has_sib + displacement;
}

#define X86_JUMP_BY_SLOT "\xff\x25"
#define X86_PUSH_SLOT "\xff\x35"
#define X86_SLOT_INSTRUCTION_LENGTH 6
#define X86_PUSH_NUMBER 0x68
#define X86_BND_PREFIX 0xf2

/* A stub pushes its number and jumps to the PLT's head, which pushes one more word and jumps. */
static unsigned int x86_plt_traits(const uint8_t *end, const uint8_t *after)
{
	const uint8_t *opcode = after + (*after == X86_BND_PREFIX);

	if (*opcode == 0xe9 /* jmp */ || STARTS_WITH(opcode, X86_PUSH_SLOT))
		return SITE_PLT_PUSHED_ONE;
	return STARTS_WITH(opcode, X86_JUMP_BY_SLOT) &&
			       STARTS_WITH(end - X86_SLOT_INSTRUCTION_LENGTH, X86_PUSH_SLOT)
		       ? SITE_PLT_PUSHED_TWO
		       : 0;
}

static size_t x86_decode_stub(const uint8_t *code, uint64_t address, uint64_t *slot)
{
	size_t at = STARTS_WITH(code, "\xf3\x0f\x1e\xfa") /* endbr64 */ ? 4 : 0;

	at += STARTS_WITH(code + at, "\x41\xbb") /* mold's mov $NUMBER, %r11d */ ? 6 : 0;
	at += code[at] == X86_BND_PREFIX;
	if (address % 8 || !STARTS_WITH(code + at, X86_JUMP_BY_SLOT))
		return 0;
	at += X86_SLOT_INSTRUCTION_LENGTH;
	*slot = address + at + (uint64_t)(int32_t)little_endian_32(code + at - 4);
	return at > 8 || code[at] == X86_PUSH_NUMBER ? 16 : 8;
}

static unsigned int x86_traits(const uint8_t *end, const uint8_t *after)
{
	bool after_call = end[-X86_CALL_RELATIVE_LENGTH] == X86_CALL_RELATIVE;

	for (int length = 2; length <= X86_LONGEST_CALL; length++)
		after_call = after_call || is_x86_indirect_call(end - length, length);
	return x86_plt_traits(end, after) |
	       site_traits_of(after_call,
			      ENDS_WITH(end, "\x0f\x05") /* syscall */ ||
				      ENDS_WITH(end, "\xcd\x80") /* int $0x80 */,
			      /* mov $SYS_rt_sigreturn, %rax; syscall */
			      STARTS_WITH(after, "\x48\xc7\xc0\x0f\0\0\0\x0f\x05"));
}

static const struct special_function special_functions[] = {
	{"asm_sysvec_", ROLE_INTERRUPT_ENTRY},
	{"asm_common_interrupt", ROLE_INTERRUPT_ENTRY},
	{"asm_exc_", ROLE_SAVES_PC},
	{"asm_spurious_interrupt", ROLE_SAVES_PC},
	{"end_repeat_nmi", ROLE_SAVES_PC},
	/* FRED has one entry point for everything, system calls too. These are below it. */
	{"fred_extint", ROLE_SERVES_INTERRUPT},
	{"fred_sysvec_", ROLE_SERVES_INTERRUPT},
	{"__sysvec_", ROLE_SERVES_INTERRUPT},
	{"common_interrupt", ROLE_SERVES_INTERRUPT},
	{"xen_do_hypervisor_callback", ROLE_SERVES_INTERRUPT},
	{"__x86_indirect_", ROLE_THUNK},
	/* A retpoline's last instruction is a return, which may go through a thunk of its own. */
	{"*_return_thunk", ROLE_THUNK},
	{"*_safe_ret", ROLE_THUNK},
	{0},
};

const struct arch arch_x86_64 = {
	.name = "x86_64",
	.needs_linux = "5.15",
	.elf_machine = EM_X86_64,
	.elf_machine_32 = EM_386,
	.special_functions = special_functions,
	.site_traits = x86_traits,
	.decode_stub = x86_decode_stub,
	.register_count = 17,
	/* rax, rdx, rcx, rbx, rsi, rdi, rbp, rsp, r8 to r15, rip */
	.word_of_register = {10, 12, 11, 5, 13, 14, 4, 19, 9, 8, 7, 6, 3, 2, 1, 0, 16},
	.word_of_pc = 16,
	.stack_pointer = 7,
	.frame_pointer = 6,
	.link_register = ARCH_NO_REGISTER,
	.arguments = {6, {5, 4, 1, 2, 8, 9}},
	.go_arguments = {9, {0, 3, 2, 5, 4, 8, 9, 10, 11}},
	.frame_record_ends_frame = true,
	/* The head of a ucontext. */
	.signal_registers = 40,
	.signal_word_of_register =
		(const uint8_t[]){13, 12, 14, 11, 9, 8, 10, 15, 0, 1, 2, 3, 4, 5, 6, 7, 16},
	.address_mask = UINT64_MAX,
	.has_orc = true,
	.tells_32_bit_syscalls = true,
};
