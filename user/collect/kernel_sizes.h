/*
 * Asks the running kernel how long a function is. Nothing else tells that of a trampoline, of a
 * module's last function, or of a BPF program without CAP_SYS_ADMIN.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* All zeroes is ready for use. Its program is loaded by the first question. */
struct kernel_sizes {
	struct describe_bpf *bpf;
	bool tried;
};

void kernel_sizes_clear(struct kernel_sizes *sizes);

/* For a struct function_sizer. 0 where no function starts, and before Linux 5.13. */
uint64_t kernel_sizes_at(void *sizes, uint64_t address);
