/*
 * Asks the running kernel what is at an address. Nothing else tells the length of a trampoline, of
 * a module's last function, or of a BPF program without CAP_SYS_ADMIN. It needs Linux 5.13.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* All zeroes is ready for use. Its program is loaded by the first question. */
struct kernel_lookup {
	struct describe_bpf *bpf;
	bool tried;
};

void kernel_lookup_clear(struct kernel_lookup *lookup);

bool kernel_lookup_works(struct kernel_lookup *lookup);

/* The strings are valid until the next question. */
struct kernel_answer {
	const char *name;
	const char *module; /* "" outside modules */
	uint64_t offset, size;
};

/* False where the kernel knows no symbol. */
bool kernel_lookup_ask(struct kernel_lookup *lookup, uint64_t address,
		       struct kernel_answer *answer);

/* For a struct function_sizer. */
uint64_t kernel_lookup_size_at(void *lookup, uint64_t address);
