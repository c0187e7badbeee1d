/*
 * Rules by return address, for all CPUs. An entry is one word, so it is never seen torn, and is
 * never evicted, so a warm cache is only read.
 */
#pragma once

#include "stacks/unwind/rules.h"

#define RULE_SLOT_BITS 16
#define RULE_SLOTS (1 << RULE_SLOT_BITS)
#define RULE_PROBES 8

/* An entry has the low half of the address above the rule. The high half is all ones. */
struct rule_cache {
	volatile __u64 entries[RULE_SLOTS + RULE_PROBES];
};

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct rule_cache);
} rule_cache SEC(".maps");

/* Before Linux 6.8 the verifier reads global functions that nothing calls: this cuts them short. */
static __always_inline struct rule_cache *the_rule_cache(void)
{
	__u32 zero = 0;

	return unwinder_settings.enabled ? bpf_map_lookup_elem(&rule_cache, &zero) : NULL;
}

static __always_inline volatile __u64 *home_slot(struct rule_cache *cache, __u64 address)
{
	return &cache->entries[(__u32)address * 0x9e3779b1U >> (32 - RULE_SLOT_BITS)];
}

static __always_inline bool entry_is_for(__u64 entry, __u64 address)
{
	return (__u64)((__s64)entry >> 32) == address;
}

/* RULE_UNKNOWN if there may be a rule to learn, and room to keep it. */
__noinline __u32 cached_rule(__u64 address)
{
	struct rule_cache *cache = the_rule_cache();

	if (!cache || !may_have_rule(address))
		return RULE_STEP_ASIDE;

	volatile __u64 *slots = home_slot(cache, address);

	for (int probe = 0; probe < RULE_PROBES; probe++) {
		__u64 entry = slots[probe];

		if (!entry || entry_is_for(entry, address))
			return entry;
	}
	return RULE_STEP_ASIDE;
}

/* Of two CPUs that take one slot, one loses its rule, and learns it again. */
static __always_inline void keep_rule(struct rule_cache *cache, __u64 address, __u32 rule)
{
	volatile __u64 *slots = home_slot(cache, address);

	for (int probe = 0; probe < RULE_PROBES; probe++) {
		__u64 entry = slots[probe];

		if (!entry || entry_is_for(entry, address)) {
			slots[probe] = address << 32 | rule;
			return;
		}
	}
}
