/*
 * Asks the running kernel what is at an address. Nothing else tells the length of a trampoline, of
 * a module's last function, or of a BPF program without CAP_SYS_ADMIN. It needs Linux 5.13.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* All zeroes is ready for use. Its program is loaded by the first question. */
struct describer {
	struct describe_bpf *bpf;
	bool tried;
};

void describer_clear(struct describer *describer);

bool describer_works(struct describer *describer);

/* The strings are valid until the next question. */
struct description {
	const char *name;
	const char *module; /* "" outside modules */
	uint64_t offset, size;
};

/* False where the kernel knows no symbol. */
bool describer_ask(struct describer *describer, uint64_t address, struct description *answer);

/* For a struct function_sizer. */
uint64_t describer_size_at(void *describer, uint64_t address);
