/* --split FIELD: gives a field's value its code. shared/field_values.h describes the tables. */
#pragma once

#include "core/sample.h"
#include "events/field_evaluation.h"
#include "shared/field_values.h"

#define SPLIT_PROBES 32

/* Not a hash map: that takes a lock, and the kernel drops events while userspace reads one. */
MAPPED_ARRAY(split_slots, struct split_slot, SIZED_BY_USERSPACE);

const volatile __u32 field_split_count = 0;

/* Userspace raises the epoch, and resets the counts. */
volatile __u32 split_epoch = 0;
volatile __u32 split_value_counts[2 * FIELD_MAX_SPLITS] = {};

struct field_scratch {
	struct field_string copy;
	struct split_slot padded; /* the same with only zeroes after it, so that it can be hashed */
};

static __always_inline struct split_slot *split_slot_at(__u32 table, __u32 slot)
{
	__u32 key = table * SPLIT_SLOTS + slot;

	return bpf_map_lookup_elem(&split_slots, &key);
}

/* The slot that has this hash, or now gets it. */
static __always_inline __u32 claim_split_slot(__u64 table, __u64 hash)
{
	/* Older verifiers check a global function even if nothing calls it. */
	if (!field_split_count)
		return CODE_OF_OTHER;
	barrier_var(table);

	volatile __u32 *count = &split_value_counts[table & (2 * FIELD_MAX_SPLITS - 1)];

	for (__u32 probe = 0, at = hash; probe < SPLIT_PROBES; at += ++probe) {
		struct split_slot *slot = split_slot_at(table, at % SPLIT_SLOTS);

		if (!slot)
			break;

		__u64 owner = *(volatile __u64 *)&slot->hash;

		if (!owner && *count >= SPLIT_MAX_VALUES)
			break;
		if (!owner && !(owner = __sync_val_compare_and_swap(&slot->hash, 0, hash)))
			__sync_fetch_and_add(count, 1);
		if (!owner || owner == hash)
			return at % SPLIT_SLOTS;
	}
	return CODE_OF_OTHER;
}

/* Programs that race for a new value all write it, since none may wait for another. */
static __always_inline __u32 code_of_bytes(__u32 table, __u64 hash, const void *bytes, __u32 size)
{
	__u32 code = claim_split_slot(table, hash ? hash : 1);
	struct split_slot *slot = code < SPLIT_SLOTS ? split_slot_at(table, code) : NULL;

	if (slot && !slot->is_written) {
		bpf_probe_read_kernel(slot->words, size, bytes);
		store_after_other_writes(&slot->is_written, 1);
	}
	return code;
}

/* This and code_of_copy() are global, so that the verifier checks each once. */
__noinline __u32 code_of_number(__u64 number, __u32 table)
{
	return code_of_bytes(table, mix(settings.hash_seed, number), &number, sizeof(number));
}

static __always_inline __u32 code_of_integer(const char *record, const struct field_split *split,
					     __u32 table)
{
	__u64 value = field_integer(record, &split->place);

	if (split->has_errors && value >= (__u64)-LARGEST_ERRNO)
		return CODE_OF_ERRNO - value;
	return code_of_number(value, table);
}

/* Of the string in `copy`. */
__noinline __u32 code_of_copy(struct field_scratch *scratch, __u32 table)
{
	__u64 hash = ~settings.hash_seed;

	if (!scratch)
		return CODE_OF_UNREADABLE;

	__u64 *words = scratch->padded.words;

	__builtin_memset(words, 0, sizeof(scratch->padded.words));
	bpf_probe_read_kernel_str(words, SPLIT_MAX_STRING + 2, &scratch->copy);
	for (__u32 i = 0; i < sizeof(scratch->padded.words) / sizeof(*words); i++)
		hash = mix(hash, words[i]);
	return code_of_bytes(table, hash, words, sizeof(scratch->padded.words));
}

static __always_inline __u32 code_of_field(const char *record, const struct field_split *split,
					   __u32 table, struct field_scratch *scratch)
{
	if (split->place.source < FIELD_CHAR_ARRAY)
		return code_of_integer(record, split, table);

	long copied =
		field_copy_string(record, &split->place, &scratch->copy, SPLIT_MAX_STRING + 2);

	if (copied <= 0)
		return copied ? CODE_OF_UNREADABLE : CODE_OF_NULL;
	return code_of_copy(scratch, table);
}
