/* All that differs between architectures. Registers go by their DWARF numbers. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define ARCH_MAX_REGISTERS 32
/* That any architecture reads of a pt_regs. */
#define ARCH_HIGHEST_WORD 36
#define ARCH_MAX_ARGUMENTS 9
#define ARCH_NO_REGISTER (-1)

/* Bytes on each side of the address. */
#define INSTRUCTION_WINDOW 16

/* More than any linker's PLT stub takes. */
#define PLT_STUB_WINDOW 32

/* What the machine code around an address says about how a stack came to hold it. */
enum code_site_traits {
	SITE_AFTER_CALL = 1,
	SITE_AFTER_SYSCALL = 2,
	SITE_SIGNAL_RETURN = 4, /* where a signal handler returns to */
	SITE_OLD_SIGNAL_RETURN = 8, /* with that: by sigreturn, not rt_sigreturn */
	/* These mean something only in a PLT: lazy binding has pushed so many words by here. */
	SITE_PLT_PUSHED_ONE = 16,
	SITE_PLT_PUSHED_TWO = 32,
	/* At a function's start: calls from within its file skip GLOBAL_ENTRY_SIZE bytes. */
	SITE_GLOBAL_ENTRY = 64,
};

#define GLOBAL_ENTRY_SIZE 8

enum function_roles {
	ROLE_SAVES_PC = 1, /* entry code: the next frame is the instruction that was interrupted */
	ROLE_SERVES_INTERRUPT = 2, /* an interrupt from a device or a CPU, not an exception */
	ROLE_INTERRUPT_ENTRY = ROLE_SAVES_PC | ROLE_SERVES_INTERRUPT,
	ROLE_THUNK = 4, /* a retpoline: the next frame may be the function that it will enter */
};

struct special_function {
	const char *name; /* a prefix; or '*' and a suffix */
	unsigned int roles;
};

/* What tidy_chain() may ask about the code in one stack. */
struct chain_judge {
	bool (*same_function)(const struct chain_judge *judge, uint64_t a, uint64_t b);
	bool is_kernel;
};

/* Where a function finds its first integer and pointer arguments. */
struct argument_registers {
	uint8_t count, numbers[ARCH_MAX_ARGUMENTS];
};

struct arch {
	unsigned int elf_machine, elf_machine_32;
	const char *name; /* as in the compiler's target */
	const char *needs_linux; /* for any profile; see docs/install.md */
	/* The kernel's. The first match counts, and a NULL name ends the list. */
	const struct special_function *special_functions;
	/* Gives the code_site_traits of the address between the bytes at `end` and at `after`. */
	unsigned int (*site_traits)(const uint8_t *end, const uint8_t *after);
	/* Or NULL. Drops what is no frame from a stack of the kernel's walker; gives the new depth.
	 */
	size_t (*tidy_chain)(uint64_t *chain, size_t depth, const struct chain_judge *judge);
	/*
	 * Or NULL. The size of the PLT stub that starts at `address`, or 0; and the slot that it
	 * jumps through. `code` has PLT_STUB_WINDOW bytes.
	 */
	size_t (*decode_stub)(const uint8_t *code, uint64_t address, uint64_t *slot);

	int register_count;
	/* Where each register, and the program counter, is in the kernel's pt_regs; in words. */
	uint8_t word_of_register[ARCH_MAX_REGISTERS], word_of_pc;
	int stack_pointer;
	/* It points at the caller's frame pointer, which the return address follows. */
	int frame_pointer;
	/* Where a call leaves the return address. */
	int link_register;
	/* Its DWARF number, if that is too high for it to be kept under it; else 0. */
	int link_column;
	struct argument_registers arguments, go_arguments;
	/* Whether the caller's stack starts right after the saved frame pointer and that. */
	bool frame_record_ends_frame;
	/* Whether a caller may keep its return address in its own caller's frame. */
	bool calls_without_frame;
	/* How far the canonical frame address lies above the caller's stack pointer. */
	uint64_t cfa_bias;
	/*
	 * Where the signal trampoline has no CFI: how far above its stack pointer the interrupted
	 * registers are, laid out as in pt_regs; for rt_sigreturn and for sigreturn. Otherwise 0.
	 */
	uint64_t signal_registers, old_signal_registers;
	/* Set where that layout differs, and only Go's trampoline lacks CFI. The pc is in place. */
	const uint8_t *signal_word_of_register;
	/* The bits that an address can have under any kernel. */
	uint64_t address_mask;
	/* Or NULL. Narrows that mask to this kernel's addresses. */
	uint64_t (*strip_signature)(uint64_t address);
	bool has_orc; /* the cached unwinder serves it; also ARCH_HAS_ORC in bpf/arch/ */
	/*
	 * A function has two entries, and only the kernel's look-up by name finds the one that
	 * every call passes. kprobe.multi finds it too, but then loses the function's cookie.
	 */
	bool has_two_entries;
	bool tells_32_bit_syscalls; /* see bpf/arch/registers.h */
};

/* The one that we run on, or NULL if it is not known here. */
const struct arch *arch_native(void);

/* For a 64-bit ELF e_machine, or NULL. */
const struct arch *arch_of_machine(unsigned int machine);

/* Clears the signature from a return address of a process on this kernel. */
static inline uint64_t arch_address_mask(const struct arch *arch)
{
	return arch->strip_signature ? arch->strip_signature(arch->address_mask)
				     : arch->address_mask;
}

/* The function_roles of a kernel function, on whichever architecture has one of that name. */
unsigned int arch_function_roles(const char *name);

/* `machine` is an ELF e_machine. On one that is not known here, anything may follow a call. */
unsigned int instruction_traits(unsigned int machine, const uint8_t before[INSTRUCTION_WINDOW],
				const uint8_t after[INSTRUCTION_WINDOW]);

/* For the files of the architectures. */
#define STARTS_WITH(bytes, literal) (memcmp(bytes, literal, sizeof(literal) - 1) == 0)
#define ENDS_WITH(end, literal) STARTS_WITH((end) - (sizeof(literal) - 1), literal)

static inline uint32_t little_endian_32(const uint8_t *bytes)
{
	return bytes[0] | bytes[1] << 8 | bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}

static inline unsigned int site_traits_of(bool after_call, bool after_syscall, bool signal_return)
{
	return (after_call ? SITE_AFTER_CALL : 0) | (after_syscall ? SITE_AFTER_SYSCALL : 0) |
	       (signal_return ? SITE_SIGNAL_RETURN : 0);
}
