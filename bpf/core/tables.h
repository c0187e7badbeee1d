/*
 * Counts a sample in this CPU's count table. The index is only a short cut to a record: where it
 * has no room, or two programs race, a stack gets a second record, and userspace adds them up.
 */
#pragma once

#include "core/sample.h"
#include "core/time_marks.h"

#define INDEX_PROBES 8

/* Userspace sets the size of a value, and reads the half that is not in use through mmap. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(key_size, sizeof(__u32));
} tables SEC(".maps");

struct tally {
	const struct sample *sample;
	__u64 weight;
	__u64 length_ns; /* of a timed hit; else 0 */
	__u32 table;
	__u16 half;
	bool is_unfinished;
	__u8 flags; /* enum sample_flags, beyond the sample's own */
	const struct sample *other; /* or NULL; it is stored as a second record, after the first */
	bool is_in_scheduler;
};

/* In the scheduler, no other wait can end in between, and a plain add is cheaper. */
#define ADD_TO_RECORD(tally, place, amount) \
	do { \
		if ((tally)->is_in_scheduler && !settings.tables_are_shared) \
			*(place) += (amount); \
		else \
			__sync_fetch_and_add(place, amount); \
	} while (0)

/* The time of unfinished spans has no durations, and so must not find a record that has. */
static __always_inline __u64 record_id(const struct tally *tally)
{
	__u64 id = tally->sample->id + 2ULL * tally->flags + tally->is_unfinished;

	if (settings.copy_chunks && tally->flags & SAMPLE_COPIED)
		id = mix(mix(id, tally->sample->taken_ns[PART_USER]),
			 tally->sample->key.parts[PART_USER].tag);
	return tally->other ? mix(mix(settings.hash_seed, id), tally->other->id) : id;
}

static __always_inline struct raw_durations *durations_of(struct stack_record *record)
{
	return (struct raw_durations *)(record + 1);
}

static __always_inline __u32 *bucket_for(struct stack_record *record, __u64 length_ns)
{
	__u64 bucket = duration_bucket(length_ns);

	barrier_var(bucket);
	return &durations_of(record)->buckets[bucket % DURATION_BUCKETS];
}

/* False if the hit needs another record: this one has no histogram, or two programs raced. */
static __always_inline bool add_duration(struct stack_record *record, const struct tally *tally)
{
	struct raw_durations *durations = durations_of(record);
	__u64 length = tally->length_ns, longest = durations->longest_ns;

	if (!(record->key.flags & SAMPLE_HISTOGRAM) ||
	    (length > longest &&
	     __sync_val_compare_and_swap(&durations->longest_ns, longest, length) != longest))
		return false;
	if (length < durations->shortest_ns)
		durations->shortest_ns = length;
	if (length != tally->weight)
		__sync_fetch_and_add(&durations->earlier_ns, length - tally->weight);
	ADD_TO_RECORD(tally, bucket_for(record, length), 1);
	return true;
}

/* The space is zeroed. */
static __always_inline void start_durations(struct stack_record *record, const struct tally *tally,
					    __u32 form)
{
	struct raw_durations *durations = durations_of(record);

	record->key.flags |= form;
	durations->earlier_ns = tally->length_ns - tally->weight;
	durations->shortest_ns = durations->longest_ns = tally->length_ns;
	if (form == SAMPLE_HISTOGRAM)
		*bucket_for(record, tally->length_ns) = 1;
}

static __always_inline __u32 *index_slot(char *table, __u64 id, __u32 probe)
{
	return (__u32 *)table + ((id + probe) & (settings.index_slots - 1));
}

static __always_inline struct stack_record *record_at(char *table, __u64 offset)
{
	barrier_var(offset);
	if (offset > settings.table_size - LARGEST_RECORD_SIZE)
		return NULL;
	/* The mask shows the verifier that the counters are aligned. */
	return (struct stack_record *)(table + (offset & ~7ULL));
}

static __always_inline __u64 frame_bytes(const struct sample *sample, enum stack_part part)
{
	return takes_part(part) ? (sample->key.parts[part].depth & MAX_FRAMES) * sizeof(__u64) : 0;
}

/* Spans end in any order, so a later hit can bring an earlier stack. */
static __always_inline void widen_times(struct stack_record *record, const struct sample *sample)
{
	FOR_EACH_PART(part) {
		__u64 taken = takes_part(part) ? sample->taken_ns[part] : 0;

		if (taken > record->taken[part].last_ns)
			record->taken[part].last_ns = taken;
		else if (taken && taken < record->taken[part].first_ns)
			record->taken[part].first_ns = taken;
	}
}

static __always_inline bool is_timed(const struct tally *tally)
{
	return tally->length_ns || tally->is_unfinished;
}

/* How much of its weight is the time that led up to it. */
static __always_inline __u64 reach_of(const struct tally *tally)
{
	return is_timed(tally) ? tally->weight : 0;
}

static __always_inline void note_time(char *table, struct stack_record *record,
				      const struct tally *tally)
{
	if (settings.timeline)
		mark_time(table, tally->table, tally->half, record,
			  (struct raw_values){1, tally->weight},
			  time_of_hit(tally->sample, is_timed(tally)), reach_of(tally));
}

static __always_inline __u64 record_size(const struct sample *sample, __u32 form)
{
	__u64 size = sizeof(struct stack_record) + DURATIONS_SIZE(form);

	FOR_EACH_PART(part)
		size += frame_bytes(sample, part);
	return size;
}

static __always_inline void store_stack(struct stack_record *record, const struct sample *sample,
					__u32 form)
{
	char *frames = (char *)(record + 1) + DURATIONS_SIZE(form);

	record->key = sample->key;
	FOR_EACH_PART(part) {
		__u64 taken = sample->taken_ns[part], bytes = frame_bytes(sample, part);

		if (!takes_part(part))
			continue;
		record->taken[part].first_ns = record->taken[part].last_ns =
			taken ? taken : bpf_ktime_get_ns();
		bpf_probe_read_kernel(frames, bytes, sample->frames[part]);
		frames += bytes;
	}
}

static __always_inline void fill_record(struct stack_record *record, const struct tally *tally,
					__u32 form)
{
	store_stack(record, tally->sample, form);
	record->id = record_id(tally);
	record->key.flags |= tally->flags | (tally->other ? SAMPLE_HAS_OTHER : 0);
	record->values.weight = tally->weight;
	if (form)
		start_durations(record, tally, form);
	__sync_lock_test_and_set(&record->values.hits, 1);
}

/* The offset of `size` bytes in the tally's table. record_at() refuses it if that is full. */
static __always_inline __u64 claim_table_space(const struct tally *tally, __u64 size)
{
	struct cpu_state *owner = state_of_cpu(tally->table);

	return owner ? settings.index_slots * sizeof(__u32) +
			       __sync_fetch_and_add(&owner->record_bytes[tally->half & 1], size)
		     : settings.table_size;
}

static __always_inline void publish_record(__u32 *slot, __u64 offset, __u64 size)
{
	__sync_lock_test_and_set(slot, offset);
	if (!settings.tables_are_polled && offset < settings.table_size / 4 &&
	    offset + size >= settings.table_size / 4)
		wake_userspace();
}

/* `form` is SAMPLE_ONE_DURATION, SAMPLE_HISTOGRAM or 0. */
static __noinline bool add_record(char *table, __u32 *slot, const struct tally *tally, __u32 form)
{
	__u64 own_size = record_size(tally->sample, form);
	__u64 size = own_size + (tally->other ? record_size(tally->other, 0) : 0);
	__u64 offset = claim_table_space(tally, size);
	struct stack_record *record = record_at(table, offset);

	if (!record)
		return false;
	if (tally->other) {
		struct stack_record *second = record_at(table, offset + own_size);

		if (!second)
			return false;
		store_stack(second, tally->other, 0);
	}
	fill_record(record, tally, form);
	note_time(table, record, tally);
	publish_record(slot, offset, size);
	return true;
}

/* A CPU that came online later shares a table, which the atomics make safe. */
static __always_inline __u32 table_of_cpu(__u32 cpu)
{
	__u32 count = settings.table_count;

	return cpu < count || !count ? cpu : cpu % count;
}

static __always_inline char *table_for(const struct tally *tally)
{
	__u32 key = tally->half * settings.table_count + tally->table;

	return bpf_map_lookup_elem(&tables, &key);
}

/* Most stacks occur once, so only a timed stack's second hit makes a record with a histogram. */
static __always_inline bool add_to_table(const struct tally *tally)
{
	char *table = table_for(tally);
	__u64 id = record_id(tally);
	__u32 form = tally->length_ns ? SAMPLE_ONE_DURATION : 0;
	__u32 *slot = NULL;

	if (!table)
		return false;
	for (__u32 probe = 0; probe < INDEX_PROBES; probe++) {
		slot = index_slot(table, id, probe);

		__u32 offset = *(volatile __u32 *)slot;

		if (!offset)
			break;

		struct stack_record *record = record_at(table, offset);

		if (!record || record->id != id)
			continue;
		if (form && !add_duration(record, tally)) {
			form = SAMPLE_HISTOGRAM;
			break;
		}
		ADD_TO_RECORD(tally, &record->values.hits, 1);
		ADD_TO_RECORD(tally, &record->values.weight, tally->weight);
		widen_times(record, tally->sample);
		note_time(table, record, tally);
		if (tally->other &&
		    (record = record_at(table,
					offset + record_size(tally->sample, record->key.flags))))
			widen_times(record, tally->other);
		return true;
	}
	return add_record(table, slot, tally, form);
}

/* The caller holds a context of that CPU and half, and has counted the hit as seen. */
static __always_inline void store_tally(__u32 cpu, __u32 half, struct tally *tally)
{
	tally->table = table_of_cpu(cpu);
	tally->half = half;
	if (!add_to_table(tally))
		lose_in_half(half, tally->sample->key.event, LOSS_TABLE_FULL, 1, tally->weight);
}
