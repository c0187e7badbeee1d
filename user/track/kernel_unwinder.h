/* Sets up the cached unwinder's BPF code, proves it, and says when it is not doing its job. */
#pragma once

#include "collect/config.h"
#include "collect/programs.h"
#include "track/kernel/kernel_code.h"

struct kernel_unwinder {
	const struct collect_config *config;
	bool direct_loads; /* open the object that reads stacks with plain loads */
	const char *obstacle; /* why the cache cannot be used; or NULL */
	uint64_t cached_stacks;
	bool has_disagreed, has_said_why_slow;
};

/* The cheapest way that may work. */
struct kernel_unwinder kernel_unwinder_for(const struct collect_config *config);
/* After a load that failed. True if there is a slower way to try. */
bool kernel_unwinder_fall_back(struct kernel_unwinder *unwinder, struct error *err);

/*
 * Before the load, and after it. Where the cache cannot be used, these fail if it was asked for by
 * name, and leave the work to the kernel otherwise. `code` is NULL without kernel stacks.
 */
bool kernel_unwinder_prepare(struct kernel_unwinder *unwinder, struct profile_bpf *bpf,
			     const struct kernel_code *code, struct error *err);
bool kernel_unwinder_prove(struct kernel_unwinder *unwinder, struct profile_bpf *bpf,
			   struct error *err);

/* After each drain. Warns if the cache disagreed with the kernel's unwinder, or may be stale. */
void kernel_unwinder_note(struct kernel_unwinder *unwinder, struct profile_bpf *bpf,
			  const struct bpf_counters *counters);
/* After each profile. Warns if most stacks so far were left to the kernel. */
void kernel_unwinder_review(struct kernel_unwinder *unwinder, const struct profile_bpf *bpf);
