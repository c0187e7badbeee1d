#include "resolve/user/machine.h"

#include "util/basics.h"

#include <elf.h>

#if defined(__x86_64__)
#define NATIVE_MACHINE EM_X86_64
#elif defined(__aarch64__)
#define NATIVE_MACHINE EM_AARCH64
#elif defined(__s390x__)
#define NATIVE_MACHINE EM_S390
#else
#define NATIVE_MACHINE EM_NONE
#endif

static const struct machine machines[] = {
	{
		.elf_machine = EM_X86_64,
		.register_count = 17,
		/* rax, rdx, rcx, rbx, rsi, rdi, rbp, rsp, r8 to r15, rip */
		.word_of_register = {10, 12, 11, 5, 13, 14, 4, 19, 9, 8, 7, 6, 3, 2, 1, 0, 16},
		.word_of_pc = 16,
		.stack_pointer = 7,
		.frame_pointer = 6,
		.link_register = MACHINE_NO_REGISTER,
		.frame_record_ends_frame = true,
		.address_mask = UINT64_MAX,
	},
	{
		.elf_machine = EM_AARCH64,
		.register_count = 32,
		.word_of_register = {0,	 1,  2,	 3,  4,	 5,  6,	 7,  8,	 9,  10,
				     11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
				     22, 23, 24, 25, 26, 27, 28, 29, 30, 31},
		.word_of_pc = 32,
		.stack_pointer = 31,
		.frame_pointer = 29,
		.link_register = 30,
		/* A siginfo, the head of a ucontext, and the fault address. */
		.signal_registers = 128 + 176 + 8,
		.address_mask = (UINT64_C(1) << 52) - 1,
	},
	{
		.elf_machine = EM_S390,
		.register_count = 16,
		/* After one argument word and the two of the PSW. */
		.word_of_register = {3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18},
		.word_of_pc = 2,
		.stack_pointer = 15,
		.frame_pointer = MACHINE_NO_REGISTER,
		.link_register = 14,
		.cfa_bias = 160,
		/* The save area; a word, a siginfo and the head of a ucontext; less one word. */
		.signal_registers = 160 + 8 + 128 + 40 - 8,
		/* The save area and a sigcontext, less one word. */
		.old_signal_registers = 160 + 16 - 8,
		.address_mask = UINT64_MAX,
	},
};

const struct machine *machine_find(unsigned int elf_machine)
{
	for (size_t i = 0; i < ARRAY_SIZE(machines); i++)
		if (machines[i].elf_machine == elf_machine)
			return &machines[i];
	return NULL;
}

uint64_t machine_address_mask(const struct machine *machine)
{
#ifdef __aarch64__
	/*
	 * A signature takes the bits that this kernel's addresses leave free. XPACLRI clears those
	 * in the link register, and does nothing on a processor that cannot sign.
	 */
	if (machine->elf_machine == EM_AARCH64) {
		register uint64_t link __asm__("x30") = machine->address_mask;

		__asm__("hint #7" : "+r"(link));
		return link;
	}
#endif
	return machine->address_mask;
}

const struct machine *machine_native(void)
{
	return machine_find(NATIVE_MACHINE);
}
