/* Asks the kernel what only a BPF program can find out; see bpf/questions.bpf.c. */
#pragma once

#include "shared/collector_abi.h"

#include <stdbool.h>
#include <stdint.h>

/* Holds the program of one kind of question, which its first use loads. All zeroes is ready. */
struct kernel_lookup {
	struct questions_bpf *bpf;
	bool tried;
	const char *target; /* the function that its program is for; or NULL */
};

void kernel_lookup_clear(struct kernel_lookup *lookup);

/*
 * Asks the running kernel what is at an address. Nothing else tells the length of a trampoline, of
 * a module's last function, or of a BPF program without CAP_SYS_ADMIN. It needs Linux 5.13.
 */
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

/* By direction and number: the ID of each system call's own tracepoint, or 0. */
struct syscall_tracepoints {
	uint32_t ids[SYSCALL_DIRECTIONS][SYSCALL_NUMBERS];
};

/* Takes a perf event on any tracepoint. */
bool kernel_list_syscalls(int perf_event, struct syscall_tracepoints *found);

/* Whether a BPF trampoline can be put on the function of this name. */
bool kernel_allows_fexit(const char *function);

/*
 * Linux 7.2 lets the programs of raw and system call tracepoints be preempted, and skips a program
 * while it is under way on that CPU. One preempted task then hides the events of all the others
 * there. The programs of perf's other tracepoints are never preempted.
 */
bool kernel_preempts_tracepoints(void);
