/* Tells from the machine code around an address how a stack can have come to hold it. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Bytes on each side of the address. */
#define INSTRUCTION_WINDOW 16

enum code_site_traits {
	SITE_AFTER_CALL = 1,
	SITE_AFTER_SYSCALL = 2,
	SITE_SIGNAL_RETURN = 4, /* where a signal handler returns to */
	SITE_OLD_SIGNAL_RETURN = 8, /* with that: by sigreturn, not rt_sigreturn */
};

/* `machine` is an ELF e_machine. On one that is not known here, anything may follow a call. */
unsigned int instruction_traits(unsigned int machine, const uint8_t before[INSTRUCTION_WINDOW],
				const uint8_t after[INSTRUCTION_WINDOW]);
