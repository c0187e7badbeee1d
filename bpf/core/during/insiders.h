/*
 * Which threads are inside a call of --during. Every event asks, even from within the kernel's
 * locking code, so these are arrays, and a place is claimed by one atomic swap.
 */
#pragma once

#include "core/identity.h"
#include "core/user_frames.h"
#include "shared/during_abi.h"

#define NO_PLACE 0xffffffffU
/* The kernel replaces a user function's return address only after the programs at its entry. */
#define USER_ENTRY_NS 200000

const volatile __u32 during_choice = DURING_OFF;
const volatile __u32 insider_set_count = 1;

struct insider_set {
	__u32 threads[INSIDERS_PER_SET]; /* 0 for a free place */
};

PLAIN_ARRAY(insider_sets, struct insider_set, SIZED_BY_USERSPACE);
MAPPED_ARRAY(insiders, struct insider, SIZED_BY_USERSPACE);

static __always_inline bool calls_are_chosen(void)
{
	return during_choice > DURING_EVERY_CALL;
}

/* Gives `wanted`'s place in the thread's set to the thread: its own, or with 0 a free one. */
__noinline __u32 take_insider_place(__u32 thread, __u32 wanted)
{
	if (!during_choice)
		return NO_PLACE;

	__u32 number = thread % insider_set_count;
	struct insider_set *set = bpf_map_lookup_elem(&insider_sets, &number);

	for (__u32 i = 0; set && i < INSIDERS_PER_SET; i++)
		if (set->threads[i] == wanted &&
		    (wanted || !__sync_val_compare_and_swap(&set->threads[i], 0, thread)))
			return number * INSIDERS_PER_SET + i;
	return NO_PLACE;
}

static __always_inline __u32 find_insider_place(__u32 thread)
{
	return take_insider_place(thread, thread);
}

static __always_inline __u32 claim_insider_place(__u32 thread)
{
	return take_insider_place(thread, 0);
}

static __always_inline void free_insider_place(__u32 place)
{
	__u32 number = place / INSIDERS_PER_SET;
	struct insider_set *set = bpf_map_lookup_elem(&insider_sets, &number);

	if (set)
		__sync_lock_test_and_set(&set->threads[place % INSIDERS_PER_SET], 0);
}

static __always_inline struct insider *insider_in(__u32 place)
{
	return bpf_map_lookup_elem(&insiders, &place);
}

static __always_inline __u64 insider_state(__u32 thread)
{
	struct insider *insider = insider_in(find_insider_place(thread));

	return insider ? *(volatile __u64 *)&insider->state : 0;
}

__noinline bool place_is_in_call(__u32 place, bool is_current)
{
	struct insider *insider = during_choice ? insider_in(place) : NULL;

	if (!insider || !(*(volatile __u64 *)&insider->state & INSIDER_IN_CALL))
		return false;
	if (!is_current || !insider->position)
		return true;
	return !(stack_is_above(insider->registers, insider->position) ||
		 (return_address_is_gone(insider->position) &&
		  bpf_ktime_get_ns() - insider->began_ns > USER_ENTRY_NS));
}

/* True of every thread without --during. */
static __always_inline bool is_in_call(struct task_struct *task)
{
	return !during_choice ||
	       place_is_in_call(find_insider_place(unique_thread_id(task)), !task);
}

/*
 * Whether the sample's call is known to be kept. Only a thread's own CPU adds to its hold, so until
 * then others must leave its open spans uncounted.
 */
static __always_inline bool is_in_kept_call(const struct sample *sample)
{
	return !calls_are_chosen() ||
	       !(~insider_state(sample->thread) & (INSIDER_IN_CALL | INSIDER_KEPT));
}
