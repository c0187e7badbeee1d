/* What unwinding needs to know of a processor. Registers go by their DWARF numbers. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define MACHINE_MAX_REGISTERS 32
#define MACHINE_NO_REGISTER (-1)

struct machine {
	unsigned int elf_machine;
	int register_count;
	/* Where each register, and the program counter, is in the kernel's pt_regs; in words. */
	uint8_t word_of_register[MACHINE_MAX_REGISTERS], word_of_pc;
	int stack_pointer;
	/* It points at the caller's frame pointer, which the return address follows. */
	int frame_pointer;
	/* Where a call leaves the return address. */
	int link_register;
	/* Whether the caller's stack starts right after the saved frame pointer and that. */
	bool frame_record_ends_frame;
	/* How far the canonical frame address lies above the caller's stack pointer. */
	uint64_t cfa_bias;
	/*
	 * Where the signal trampoline has no CFI: how far above its stack pointer the interrupted
	 * registers are, laid out as in pt_regs; for rt_sigreturn and for sigreturn. Otherwise 0.
	 */
	uint64_t signal_registers, old_signal_registers;
	/* The bits that an address can have under any kernel. */
	uint64_t address_mask;
};

/* The one that we run on, or NULL if it is not known here. */
const struct machine *machine_native(void);
const struct machine *machine_find(unsigned int elf_machine);

/* Clears the signature from a return address of a process on this kernel. */
uint64_t machine_address_mask(const struct machine *machine);
