/* Sizes and reads the store of outstanding allocations; see include/shared/allocation_abi.h. */
#pragma once

#include "collect/config.h"
#include "collect/programs.h"
#include "shared/allocation_abi.h"

/* Before the load. */
void allocations_prepare(struct profile_bpf *bpf, const struct collect_config *config);

/* `time_ns` is 0 without --timeline. */
typedef void allocation_fn(void *context, const struct allocation *allocation, uint64_t time_ns);

/* Right after a drain. Leaves out the allocations since, whose records have not been read. */
bool allocations_read(const struct profile_bpf *bpf, allocation_fn *handle, void *context,
		      struct error *err);
/*
 * Once counting has ended: gives the kernel a moment for the frees that it has put off, as until an
 * RCU grace period has passed.
 */
void allocations_settle(const struct profile_bpf *bpf);
/* Those since the last call. */
uint64_t allocations_take_missed_frees(struct profile_bpf *bpf);
