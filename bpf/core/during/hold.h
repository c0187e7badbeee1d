/*
 * A hold has the records of one thread whose call is not decided yet. It grows by pages from a pool
 * that all threads share. Programs that add to it may interrupt one another.
 *
 * Linux 6.1 allows few frames in a chain of calls, so the global functions here call no other.
 */
#pragma once

#include "core/tables.h"
#include "shared/during_abi.h"

#define PAGE_PROBES 64
#define BUCKET_PROBES 64

const volatile __u32 hold_page_count = 0;

/* One value, with a page more than is used: the verifier allows for the largest record anywhere. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(__u64));
} hold_pool SEC(".maps");

PLAIN_ARRAY(hold_pages_in_use, __u32, SIZED_BY_USERSPACE);

/* NULL for offset 0. */
static __always_inline void *in_pool(__u64 offset)
{
	__u32 zero = 0;
	char *pool = bpf_map_lookup_elem(&hold_pool, &zero);

	barrier_var(offset);
	if (!pool || !offset || offset > (__u64)hold_page_count * HOLD_PAGE_SIZE)
		return NULL;
	return pool + (offset & ~7ULL);
}

static __always_inline struct hold *hold_at(__u32 page)
{
	return in_pool((__u64)page * HOLD_PAGE_SIZE);
}

/* 0 if none is free. A thread mostly gets the same pages again, which are then in the cache. */
__noinline __u32 claim_hold_page(__u32 thread, __u32 ordinal)
{
	if (!hold_page_count)
		return 0;

	__u64 start = mix(thread, (__u64)ordinal << 32);

	for (__u32 i = 0; i < PAGE_PROBES; i++) {
		__u32 page = 1 + (start + i) % (hold_page_count - 1);
		__u32 *in_use = bpf_map_lookup_elem(&hold_pages_in_use, &page);

		if (in_use && !*in_use && !__sync_lock_test_and_set(in_use, 1))
			return page;
	}
	return 0;
}

static __always_inline void free_hold_page(__u32 page)
{
	__u32 *in_use = bpf_map_lookup_elem(&hold_pages_in_use, &page);

	if (in_use)
		__sync_lock_test_and_set(in_use, 0);
}

/* Its first page, or 0. */
static __always_inline __u32 new_hold(__u32 thread)
{
	__u32 page = claim_hold_page(thread, 0);
	struct hold *hold = hold_at(page);

	if (!hold)
		return 0;
	__builtin_memset(__builtin_assume_aligned(hold, 8), 0, offsetof(struct hold, pages));
	hold->free_offset = page * HOLD_PAGE_SIZE + (__u32)sizeof(*hold);
	return page;
}

__noinline int free_hold(__u32 page)
{
	struct hold *hold = hold_page_count ? hold_at(page) : NULL;

	if (!hold)
		return 0;
	for (__u32 i = 0; i < HOLD_PAGES_PER_THREAD && i < hold->page_count; i++)
		free_hold_page(hold->pages[i]);
	free_hold_page(page);
	return 0;
}

/* The offset of `size` bytes, or 0. A race only wastes the rest of a page. */
static __always_inline __u32 claim_hold_space(__u32 first_page, __u32 thread, __u32 size)
{
	struct hold *hold = hold_at(first_page);

	if (!hold)
		return 0;

	__u32 offset = hold->free_offset;

	if (offset % HOLD_PAGE_SIZE + size < HOLD_PAGE_SIZE &&
	    __sync_val_compare_and_swap(&hold->free_offset, offset, offset + size) == offset)
		return offset;
	/* `pages` has room for those of the programs that get past this at the same time. */
	if (hold->page_count >= HOLD_PAGES_PER_THREAD - CONTEXTS_PER_CPU)
		return 0;

	__u32 page = claim_hold_page(thread, hold->page_count + 1);

	if (!page)
		return 0;
	hold->pages[__sync_fetch_and_add(&hold->page_count, 1) % HOLD_PAGES_PER_THREAD] = page;
	hold->free_offset = page * HOLD_PAGE_SIZE + size;
	return page * HOLD_PAGE_SIZE;
}

/* The offset of a record with this ID whose number is at least `from`, or 0. */
__noinline __u32 find_held_record(__u32 first_page, __u64 id, __u32 from)
{
	struct hold *hold = hold_page_count ? hold_at(first_page) : NULL;
	__u32 offset = hold ? hold->buckets[id / 2 % HOLD_BUCKETS] : 0;

	for (__u32 i = 0; offset && i < BUCKET_PROBES; i++) {
		struct held_record *held = in_pool(offset);

		if (!held || held->number < from)
			break;
		if (held->record.id == id && held->record.values.hits)
			return offset;
		offset = held->next_in_bucket;
	}
	return 0;
}

/* Once the record is whole. */
__noinline bool link_held_record(__u32 first_page, __u32 offset, __u32 number)
{
	struct hold *hold = hold_page_count ? hold_at(first_page) : NULL;
	struct held_record *held = hold ? in_pool(offset) : NULL;

	if (!held)
		return false;

	__u32 *bucket = &hold->buckets[held->record.id / 2 % HOLD_BUCKETS];

	held->number = number;
	held->next_in_bucket = *bucket;
	*(volatile __u32 *)bucket = offset;
	held->older = hold->newest;
	held->older = __sync_lock_test_and_set(&hold->newest, offset);
	return true;
}

/* Timed records always have a histogram here, so that any can be added to one in a table. */
static __always_inline __u32 held_form(const struct tally *tally)
{
	return tally->length_ns ? SAMPLE_HISTOGRAM : 0;
}

static __always_inline __u32 other_offset(__u32 offset, const struct tally *tally)
{
	return offset + offsetof(struct held_record, record) +
	       record_size(tally->sample, held_form(tally));
}

static __always_inline __u32 held_size(const struct tally *tally)
{
	return other_offset(0, tally) + (tally->other ? record_size(tally->other, 0) : 0);
}

static __always_inline bool is_of_another_cell(const struct held_record *held,
					       const struct tally *tally)
{
	return settings.timeline &&
	       !lies_in_cell(start_of_cell(held->end_ns),
			     time_of_hit(tally->sample, is_timed(tally)), reach_of(tally));
}

static __always_inline bool add_to_held_record(__u32 offset, const struct tally *tally)
{
	struct held_record *held = in_pool(offset);
	struct stack_record *second;

	if (!held || is_of_another_cell(held, tally) ||
	    (tally->length_ns && !add_duration(&held->record, tally)))
		return false;
	__sync_fetch_and_add(&held->record.values.hits, 1);
	__sync_fetch_and_add(&held->record.values.weight, tally->weight);
	widen_times(&held->record, tally->sample);
	if (tally->other && (second = in_pool(other_offset(offset, tally))))
		widen_times(second, tally->other);
	return true;
}

/* Unlike a table, the pool is not zeroed. */
static __always_inline bool fill_held_record(__u32 offset, const struct tally *tally)
{
	struct held_record *held = in_pool(offset);
	struct stack_record *second;

	if (!held)
		return false;
	if (settings.timeline) {
		held->end_ns = time_of_hit(tally->sample, is_timed(tally));
		held->reach_ns = reach_of(tally);
	}
	held->record = (struct stack_record){};
	if (tally->length_ns)
		*durations_of(&held->record) = (struct raw_durations){};
	fill_record(&held->record, tally, held_form(tally));
	if (tally->other && (second = in_pool(other_offset(offset, tally)))) {
		*second = (struct stack_record){};
		store_stack(second, tally->other, 0);
	}
	return true;
}
