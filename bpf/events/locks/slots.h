/*
 * Where a lock wait is kept while it is open. Hash maps and task storage take locks, which the
 * waiter may hold or be waiting for, so these are arrays, and a slot is claimed by one atomic swap.
 */
#pragma once

#include "core/sample.h"
#include "core/span_storage.h"
#include "shared/lock_abi.h"

#define NO_SLOT 0xffffffffU

struct lock_wait {
	/* For a wait that spins: its thread, and how often that had left a CPU. Else 0. */
	__u64 spinner, switches;
	struct span span;
};

struct slot_set {
	__u64 keys[LOCK_SLOTS_PER_SET]; /* 0 for a free slot */
};

const volatile __u32 lock_set_count = 0; /* without lock-wait */

PLAIN_ARRAY(lock_sets, struct slot_set, SIZED_BY_USERSPACE);
PLAIN_ARRAY(lock_waits, struct lock_wait, SIZED_BY_USERSPACE);

/* Waits nest, so the thread alone does not tell them apart. */
static __always_inline __u64 lock_wait_key(__u32 waiter, __u64 lock)
{
	return mix(mix(settings.hash_seed, lock), waiter) | 1;
}

/* These two are global, so that the verifier does not follow their callers once for each slot. */
__noinline __u32 find_lock_slot(__u64 lock)
{
	__u32 waiter = unique_thread_id(NULL), number = waiter % lock_set_count;
	struct slot_set *set = bpf_map_lookup_elem(&lock_sets, &number);
	__u64 key = lock_wait_key(waiter, lock);

	for (__u32 i = 0; set && i < LOCK_SLOTS_PER_SET; i++)
		if (set->keys[i] == key)
			return number * LOCK_SLOTS_PER_SET + i;
	return NO_SLOT;
}

__noinline __u32 claim_lock_slot(__u64 lock)
{
	__u32 waiter = unique_thread_id(NULL), number = waiter % lock_set_count;
	struct slot_set *set = bpf_map_lookup_elem(&lock_sets, &number);
	__u64 key = lock_wait_key(waiter, lock);

	for (__u32 i = 0; set && i < LOCK_SLOTS_PER_SET; i++)
		if (!set->keys[i] && !__sync_val_compare_and_swap(&set->keys[i], 0, key))
			return number * LOCK_SLOTS_PER_SET + i;
	return NO_SLOT;
}

static __always_inline struct lock_wait *lock_wait_in(__u32 slot)
{
	return bpf_map_lookup_elem(&lock_waits, &slot);
}

static __always_inline void free_lock_slot(__u32 slot)
{
	__u32 number = slot / LOCK_SLOTS_PER_SET;
	struct slot_set *set = bpf_map_lookup_elem(&lock_sets, &number);

	if (set)
		__sync_lock_test_and_set(&set->keys[slot % LOCK_SLOTS_PER_SET], 0);
}
