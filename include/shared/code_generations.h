/*
 * Numbers that are part of a stack's ID, and are raised when code comes or goes. Samples from
 * before and after a change then count apart, and each is named as of its own time.
 */
#pragma once

#include <linux/types.h>

#define PROCESS_GENERATIONS 4096

/* The only value of the mappable array `generations`, which all our BPF objects share. */
struct code_generations {
	__u64 kernel;
	__u64 padding[7];
	/* By tgid, in the initial PID namespace, modulo the count. Sharing one only splits more. */
	__u32 process[PROCESS_GENERATIONS];
};

_Static_assert(sizeof(struct code_generations) == 16448, "shared with BPF");
