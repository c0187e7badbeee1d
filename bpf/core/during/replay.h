/* Counts the held records of a call that is kept, in this CPU's count table. */
#pragma once

#include "core/during/hold.h"

static __always_inline __u64 stored_size(const struct stack_record *record)
{
	__u64 size = sizeof(*record) + DURATIONS_SIZE(record->key.flags);

	FOR_EACH_PART(part)
		size += (record->key.parts[part].depth & MAX_FRAMES) * sizeof(__u64);
	return size;
}

static __always_inline void merge_times(struct stack_record *into, const struct stack_record *from)
{
	FOR_EACH_PART(part) {
		if (from->taken[part].last_ns > into->taken[part].last_ns)
			into->taken[part].last_ns = from->taken[part].last_ns;
		if (from->taken[part].first_ns < into->taken[part].first_ns)
			into->taken[part].first_ns = from->taken[part].first_ns;
	}
}

/* False if two programs raced. */
static __always_inline bool merge_durations(struct raw_durations *into,
					    const struct raw_durations *from)
{
	__u64 longest = into->longest_ns;

	if (from->longest_ns > longest &&
	    __sync_val_compare_and_swap(&into->longest_ns, longest, from->longest_ns) != longest)
		return false;
	if (from->shortest_ns < into->shortest_ns)
		into->shortest_ns = from->shortest_ns;
	__sync_fetch_and_add(&into->earlier_ns, from->earlier_ns);

	/* Most hold one hit. The loop has no branch, since each would add to the verifier's work.
	 */
	__u64 bucket = duration_bucket(from->longest_ns);

	barrier_var(bucket);
	bucket %= DURATION_BUCKETS;
	if (from->shortest_ns == from->longest_ns)
		__sync_fetch_and_add(&into->buckets[bucket], from->buckets[bucket]);
	else
		for (__u32 i = 0; i < DURATION_BUCKETS; i++)
			__sync_fetch_and_add(&into->buckets[i], from->buckets[i]);
	return true;
}

/* `offset` is that of `from` in the pool, and `at` that of a record with its ID in the table. */
static __always_inline bool merge_record(char *table, __u32 at, __u32 offset, __u64 hits)
{
	struct stack_record *into = record_at(table, at), *from = in_pool(offset);

	if (!into || !from || into->key.flags != from->key.flags ||
	    (from->key.flags & SAMPLE_HISTOGRAM &&
	     !merge_durations(durations_of(into), durations_of(from))))
		return false;
	__sync_fetch_and_add(&into->values.hits, hits);
	__sync_fetch_and_add(&into->values.weight, from->values.weight);
	merge_times(into, from);
	if (!(from->key.flags & SAMPLE_HAS_OTHER))
		return true;

	__u64 size = stored_size(from);

	if ((into = record_at(table, at + size)) && (from = in_pool(offset + size)))
		merge_times(into, from);
	return true;
}

static __always_inline bool copy_record(struct stack_record *into, const struct stack_record *from)
{
	__u64 size = stored_size(from);

	barrier_var(size);
	return into && size <= LARGEST_RECORD_SIZE && !bpf_probe_read_kernel(into, size, from);
}

/* Its offset in the table, or 0. */
static __always_inline __u32 append_record(char *table, __u32 *slot, const struct tally *where,
					   __u32 offset, __u64 hits)
{
	struct stack_record *from = in_pool(offset);

	if (!from)
		return 0;

	__u64 own_size = stored_size(from);
	struct stack_record *other =
		from->key.flags & SAMPLE_HAS_OTHER ? in_pool(offset + own_size) : NULL;
	__u64 size = own_size + (other ? stored_size(other) : 0);
	__u64 at = claim_table_space(where, size);
	struct stack_record *record = record_at(table, at);

	if ((other && !copy_record(record_at(table, at + own_size), other)) ||
	    !copy_record(record, from))
		return 0;
	__sync_lock_test_and_set(&record->values.hits, hits);
	publish_record(slot, at, size);
	return at;
}

static __always_inline void mark_held_time(char *table, const struct tally *where, __u32 at,
					   __u32 offset, __u64 hits)
{
	struct held_record *held = in_pool(offset - offsetof(struct held_record, record));
	struct stack_record *record = record_at(table, at);

	if (held && record)
		mark_time(table, where->table, where->half, record,
			  (struct raw_values){hits, held->record.values.weight}, held->end_ns,
			  held->reach_ns);
}

/* The record's own count of hits is 0 by now. */
static __always_inline bool store_held_record(__u32 cpu, __u32 half, __u32 offset, __u64 hits)
{
	struct stack_record *from = in_pool(offset);
	struct tally where = {.table = table_of_cpu(cpu), .half = half};
	char *table = table_for(&where);
	__u32 *slot = NULL, found = 0;

	if (!from || !table)
		return false;
	for (__u32 probe = 0; probe < INDEX_PROBES && !found; probe++) {
		slot = index_slot(table, from->id, probe);

		__u32 at = *(volatile __u32 *)slot;
		struct stack_record *record = record_at(table, at);

		if (!at)
			break;
		if (record && record->id == from->id)
			found = at;
	}
	if (!found || !merge_record(table, found, offset, hits))
		found = append_record(table, slot, &where, offset, hits);
	if (settings.timeline && found)
		mark_held_time(table, &where, found, offset, hits);
	return found;
}

struct replay {
	__u64 hits;
	__u32 offset, from;
	__u32 cpu, half;
	bool has_context;
};

static long replay_record(__u32 index, struct replay *replay)
{
	struct held_record *held = in_pool(replay->offset);

	if (!held || held->number < replay->from)
		return 1;

	struct stack_record *record = &held->record;
	__u64 hits = __sync_lock_test_and_set(&record->values.hits, 0);

	__u32 offset = replay->offset + offsetof(struct held_record, record);

	if (hits &&
	    !(replay->has_context && store_held_record(replay->cpu, replay->half, offset, hits)))
		add_loss(replay->half, record->key.event,
			 replay->has_context ? LOSS_TABLE_FULL : LOSS_NESTING, hits,
			 record->values.weight);
	replay->hits += hits;
	replay->offset = held->older;
	return 0;
}

/* The records whose number is at least `from`. */
static __always_inline void replay_hold(__u32 first_page, __u32 from)
{
	struct hold *hold = hold_at(first_page);
	struct context context = {};

	if (!hold)
		return;

	bool has_context = claim_context(&context);
	struct replay replay = {0,
				hold->newest,
				from,
				context.cpu,
				has_context ? context.half : active_half,
				has_context};

	bpf_loop(MOST_HELD_RECORDS, replay_record, &replay, 0);
	if (!has_context)
		return;
	context.counters->seen += replay.hits;
	release_context(&context);
}
