/*
 * The stacks of allocations that may be outstanding. Each is named when its record is drained, like
 * any other, and then carried from profile to profile. So no history of code is kept for it.
 */
#pragma once

#include "collect/programs.h"
#include "profile/profile.h"
#include "track/hit_times.h"

/* All zeroes is empty. The samples' strings and stacks are those of the window's profile. */
struct outstanding {
	struct intern record_ids;
	VEC(struct profile_sample) samples; /* by the number of the record's ID */
	size_t last_kept; /* how many the last reading left */
};

void outstanding_clear(struct outstanding *stacks);

/* False means out of memory. */
bool outstanding_note(struct outstanding *stacks, uint64_t record_id,
		      const struct profile_sample *sample);

/* Both come right after a drain, and drop the stacks whose allocations have all been freed. */
bool outstanding_prune(struct outstanding *stacks, const struct profile_bpf *bpf,
		       struct error *err);
bool outstanding_add_to(struct outstanding *stacks, const struct profile_bpf *bpf,
			const struct hit_times *times, struct profile *profile, struct error *err);

bool outstanding_carry(struct outstanding *stacks, const struct profile *from, struct profile *into,
		       struct error *err);
