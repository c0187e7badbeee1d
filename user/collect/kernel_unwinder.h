/* Sets up the cached unwinder in bpf/unwind/, proves it, and reports when it has turned off. */
#pragma once

#include "collect/config.h"
#include "collect/kernel_code.h"
#include "collect/programs.h"

/* Before the open: whether to take the object that reads stacks with plain loads. */
bool kernel_unwinder_wants_direct_loads(const struct collect_config *config);

/*
 * Before the load, and after it. Where the cache cannot be used, these fail if it was asked for by
 * name, and leave the work to the kernel otherwise. `code` is NULL without kernel stacks.
 */
bool kernel_unwinder_prepare(struct profile_bpf *bpf, const struct collect_config *config,
			     const struct kernel_code *code, struct error *err);
bool kernel_unwinder_prove(struct profile_bpf *bpf, const struct collect_config *config,
			   struct error *err);

/* After each drain. Warns the first time that there is a disagreement. */
void kernel_unwinder_review(const struct collect_config *config,
			    const struct hit_counters *counters, bool *has_warned);
