/* Sets up the cached unwinder in bpf/stacks/unwind/, proves it, and reports when it has turned off.
 */
#pragma once

#include "collect/config.h"
#include "collect/programs.h"
#include "track/kernel/kernel_code.h"

struct kernel_unwinder {
	const struct collect_config *config;
	enum kernel_unwinder_mode mode; /* the config's, unless the kernel has refused the cache */
	bool has_warned;
};

/* Before the open: whether to take the object that reads stacks with plain loads. */
bool kernel_unwinder_wants_direct_loads(const struct kernel_unwinder *unwinder);

/*
 * Before the load, and after it. Where the cache cannot be used, these fail if it was asked for by
 * name, and leave the work to the kernel otherwise. `code` is NULL without kernel stacks.
 */
bool kernel_unwinder_prepare(const struct kernel_unwinder *unwinder, struct profile_bpf *bpf,
			     const struct kernel_code *code, struct error *err);
bool kernel_unwinder_prove(const struct kernel_unwinder *unwinder, struct profile_bpf *bpf,
			   struct error *err);

/* After a load that failed. True if it is worth another, without the cache. */
bool kernel_unwinder_give_up(struct kernel_unwinder *unwinder, struct error *err);

/* After each drain. Warns the first time that there is a disagreement. */
void kernel_unwinder_review(struct kernel_unwinder *unwinder, const struct bpf_counters *counters);
