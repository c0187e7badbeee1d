/*
 * Counts a sample in this CPU's count table. The index is only a short cut to a record: where it
 * has no room, or two programs race, a stack gets a second record, and userspace adds them up.
 */
#pragma once

#include "core/state.h"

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
	__u32 table, half;
};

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

static __always_inline void fill_record(struct stack_record *record, const struct tally *tally)
{
	const struct sample *sample = tally->sample;
	char *frames = (char *)(record + 1);

	record->id = sample->id;
	record->values.weight = tally->weight;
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
	__sync_lock_test_and_set(&record->values.hits, 1);
}

static __noinline bool add_record(char *table, __u32 *slot, const struct tally *tally)
{
	struct cpu_state *owner = state_of_cpu(tally->table);
	__u64 size = sizeof(struct stack_record);

	if (!owner)
		return false;
	FOR_EACH_PART(part)
		size += frame_bytes(tally->sample, part);

	__u64 offset = settings.index_slots * sizeof(*slot) +
		       __sync_fetch_and_add(&owner->record_bytes[tally->half & 1], size);
	struct stack_record *record = record_at(table, offset);

	if (!record)
		return false;
	fill_record(record, tally);
	__sync_lock_test_and_set(slot, offset);
	if (offset < settings.table_size / 4 && offset + size >= settings.table_size / 4)
		wake_userspace();
	return true;
}

static __always_inline bool add_to_table(const struct tally *tally)
{
	__u32 key = tally->half * settings.table_count + tally->table;
	char *table = bpf_map_lookup_elem(&tables, &key);
	__u64 id = tally->sample->id;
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
		__sync_fetch_and_add(&record->values.hits, 1);
		__sync_fetch_and_add(&record->values.weight, tally->weight);
		widen_times(record, tally->sample);
		return true;
	}
	return add_record(table, slot, tally);
}

static __always_inline void count_sample(const struct context *context, const struct sample *sample,
					 __u64 weight)
{
	__u32 count = settings.table_count;
	/* A CPU that came online later shares a table, which the atomics make safe. */
	__u32 table = context->cpu < count || !count ? context->cpu : context->cpu % count;
	struct tally tally = {sample, weight, table, context->half};

	context->counters->seen++;
	if (!add_to_table(&tally))
		lose_in_half(context->half, sample->key.event, LOSS_TABLE_FULL, 1, weight);
}
