/*
 * Where a call is kept while it is open. A traced function can be part of the allocator or run in
 * an interrupt, so these are arrays, and a slot is claimed by one atomic swap. They need no BTF.
 */
#pragma once

#include "core/during/verdicts.h"
#include "core/span.h"
#include "events/fields.h"
#include "shared/call_abi.h"

#define NO_CALL_SLOT 0xffffffffU

enum call_hook {
	HOOK_SYSCALL,
	HOOK_FENTRY,
	HOOK_KRETPROBE,
	HOOK_KPROBE_MULTI,
	HOOK_UPROBE,
};

/* How far the fields have been read. */
enum call_judgement {
	CALL_UNJUDGED,
	CALL_PASSED, /* --where; the verdict's weight and values are not known yet */
	CALL_ACCEPTED,
	CALL_REJECTED,
};

/* The entry or the return of a call. */
struct call_point {
	union call_site site;
	__u64 task;
	__u64 position; /* on its stack; the same at both ends of a call */
	__u64 registers; /* the address of the saved ones, if the hook has any */
	__u32 hook; /* enum call_hook */
	__u32 is_tail_call;
};

struct call {
	struct call_point entry;
	__u32 nested; /* in the outermost call of a list: how many more are open */
	__u32 judgement;
	struct field_verdict verdict;
	struct during_call during; /* with SITE_ONLY_CHOOSES */
	struct call_fields fields;
	struct span span;
};

struct call_set {
	__u64 keys[CALL_SLOTS_PER_SET]; /* 0 for a free slot */
};

const volatile __u32 call_set_mask = 0; /* one less than their number; 0 without calls */
const volatile __u32 call_list_count = SYSCALL_LISTS;

PLAIN_ARRAY(call_sets, struct call_set, SIZED_BY_USERSPACE);
PLAIN_ARRAY(calls, struct call, SIZED_BY_USERSPACE);

/* By the task's address, since its ID changes in an exec, and all idle threads have the same. */
static __always_inline __u64 call_key(__u64 task, __u64 list, __u64 depth)
{
	return task ^ (list * DEEPEST_CALL + depth) << 48;
}

static __always_inline __u32 call_set_of(__u64 key)
{
	return mix(0, key ^ key >> 48) >> 32 & call_set_mask;
}

/* These two are global, so that the verifier does not follow their callers once for each slot. */
__noinline __u32 find_call_slot(__u64 key)
{
	__u32 number = call_set_of(key);
	struct call_set *set = bpf_map_lookup_elem(&call_sets, &number);

	for (__u32 i = 0; set && i < CALL_SLOTS_PER_SET; i++)
		if (set->keys[i] == key)
			return number * CALL_SLOTS_PER_SET + i;
	return NO_CALL_SLOT;
}

__noinline __u32 claim_call_slot(__u64 key)
{
	__u32 number = call_set_of(key);
	struct call_set *set = bpf_map_lookup_elem(&call_sets, &number);

	for (__u32 i = 0; set && i < CALL_SLOTS_PER_SET; i++)
		if (!set->keys[i] && !__sync_val_compare_and_swap(&set->keys[i], 0, key))
			return number * CALL_SLOTS_PER_SET + i;
	return NO_CALL_SLOT;
}

static __always_inline __u64 *key_of_slot(__u32 slot)
{
	__u32 number = slot / CALL_SLOTS_PER_SET;
	struct call_set *set = bpf_map_lookup_elem(&call_sets, &number);

	return set ? &set->keys[slot % CALL_SLOTS_PER_SET] : NULL;
}

static __always_inline struct call *call_in(__u32 slot)
{
	return bpf_map_lookup_elem(&calls, &slot);
}

static __always_inline struct call *call_at(__u64 task, __u32 list, __u32 depth)
{
	return call_in(find_call_slot(call_key(task, list, depth)));
}

/* An interrupt can meet the slot's next call before that is filled in, and must match nothing. */
static __always_inline void free_call_slot(__u32 slot, struct call *call)
{
	__u64 *key = key_of_slot(slot);

	call->entry.site.cookie = call->entry.position = 0;
	if (key)
		store_after_other_writes(key, 0);
}
