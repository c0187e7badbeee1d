/* Reads one word of kernel memory. A bad address gives 0. */
#pragma once

#include "core/environment.h"

#ifdef DIRECT_LOADS

#include "any_word.h"

/* Linux 6.2. The verifier turns the call into a move, and the load into one that may fault. */
#ifndef bpf_core_cast /* with which libbpf declares it */
extern void *bpf_rdonly_cast(const void *object, __u32 type_id) __ksym;
#endif

static __always_inline __u64 kernel_word(__u64 address)
{
	const struct pt_regs___any_word *word = bpf_rdonly_cast(
		(const void *)address, bpf_core_type_id_kernel(struct pt_regs___any_word));
	__u64 value = word->r15;

	/* Or else clang can share the load with one from other memory, which Linux 6.12 refuses. */
	barrier_var(value);
	return value;
}

#else

static __always_inline __u64 kernel_word(__u64 address)
{
	__u64 word;

	bpf_probe_read_kernel(&word, sizeof(word), (const void *)address);
	return word;
}

#endif
