/*
 * Keeps allocations by address. Hash maps allocate and take locks, which a program inside the
 * allocator must not, so these are arrays, and a slot is claimed by one atomic swap. The allocator
 * itself orders all that happens to one address.
 */
#pragma once

#include "core/sample.h"
#include "shared/allocation_abi.h"

/* How many neighbouring sets an address may be in. */
#define SETS_PER_ADDRESS 4
/* NULL, and what kmalloc(0) gives. */
#define HIGHEST_NON_ADDRESS 16

const volatile __u32 address_set_count = 0; /* without kmem-live */

MAPPED_ARRAY(address_sets, struct address_set, SIZED_BY_USERSPACE);
MAPPED_ARRAY(allocations, struct allocation, SIZED_BY_USERSPACE);
/* For --timeline, by the same numbers. */
MAPPED_ARRAY(allocation_times, __u64, SIZED_BY_USERSPACE);

/* The last sets are only spilled into, so that none has to wrap around. */
static __always_inline __u32 first_set_of(__u64 address)
{
	__u64 hash = mix(mix(settings.hash_seed, address), 0) >> 32;

	return hash * (address_set_count - SETS_PER_ADDRESS + 1) >> 32;
}

/* These two are global, so that the verifier does not follow their callers once for each slot. */
__noinline bool forget_allocation(__u64 address)
{
	__u32 first = first_set_of(address);

	if (address <= HIGHEST_NON_ADDRESS)
		return false;
	for (__u32 step = 0; step < SETS_PER_ADDRESS; step++) {
		__u32 number = first + step;
		struct address_set *set = bpf_map_lookup_elem(&address_sets, &number);

		if (!set)
			break;
#pragma unroll
		for (__u32 i = 0; i < ALLOCATIONS_PER_SET; i++) {
			if (set->addresses[i] == address) {
				set->addresses[i] = 0;
				return true;
			}
		}
		if (!set->has_spilled)
			break;
	}
	return false;
}

static __always_inline void note_allocation_time(__u32 slot)
{
	__u64 *time_ns = bpf_map_lookup_elem(&allocation_times, &slot);

	if (time_ns)
		*time_ns = bpf_ktime_get_ns();
}

/* False if there is no room. */
__noinline bool keep_allocation(__u64 address, __u64 record_id, __u32 bytes, __u32 turn)
{
	__u32 first = first_set_of(address);

	for (__u32 step = 0; step < SETS_PER_ADDRESS; step++) {
		__u32 number = first + step;
		struct address_set *set = bpf_map_lookup_elem(&address_sets, &number);

		if (!set)
			break;
		for (__u32 i = 0; i < ALLOCATIONS_PER_SET; i++) {
			__u64 *place = &set->addresses[i];

			if (*place || __sync_val_compare_and_swap(place, 0, ALLOCATION_CLAIMED))
				continue;

			__u32 slot = number * ALLOCATIONS_PER_SET + i;
			struct allocation *details = bpf_map_lookup_elem(&allocations, &slot);

			if (details)
				*details = (struct allocation){record_id, bytes, turn};
			if (settings.timeline)
				note_allocation_time(slot);
			store_after_other_writes(place, address);
			return true;
		}
		set->has_spilled = true;
	}
	return false;
}
