/*
 * Rules by address, for all CPUs. An entry is one word, so it is never seen torn: the low half of
 * the address, whose high half is all ones, above the rule.
 */
#pragma once

#include "stacks/unwind/modules.h"

#define RULE_SLOT_BITS 16
#define RULE_PROBES 8
#define INSTRUCTION_SLOT_BITS 13
#define MODULE_SLOT_BITS 10
#define CODE_PAGE 4096ULL

/* By return address. Nothing is evicted, so a warm cache is only read. */
struct rule_cache {
	volatile __u64 entries[(1 << RULE_SLOT_BITS) + RULE_PROBES];
};

/* An interrupt can stop any instruction, so these are kept apart, and the newest takes the slot. */
struct instruction_cache {
	volatile __u64 rules[1 << INSTRUCTION_SLOT_BITS];
	/* By page of code: the low half of its module's address, in the place of a rule. */
	volatile __u64 modules[1 << MODULE_SLOT_BITS];
};

PLAIN_ARRAY(rule_cache, struct rule_cache, 1);
PLAIN_ARRAY(instruction_cache, struct instruction_cache, 1);

/* NULL if unused, so that verifiers before Linux 6.8 skip the functions that nothing calls. */
static __always_inline void *the_cache(void *map)
{
	__u32 zero = 0;

	return unwinder_settings.enabled ? bpf_map_lookup_elem(map, &zero) : NULL;
}

static __always_inline __u32 slot_number(__u64 address, int bits)
{
	return (__u32)address * 0x9e3779b1U >> (32 - bits);
}

static __always_inline volatile __u64 *home_slot(struct rule_cache *cache, __u64 address)
{
	return &cache->entries[slot_number(address, RULE_SLOT_BITS)];
}

static __always_inline volatile __u64 *instruction_slot(struct instruction_cache *cache,
							__u64 instruction)
{
	return &cache->rules[slot_number(instruction, INSTRUCTION_SLOT_BITS)];
}

static __always_inline __u64 make_entry(__u64 address, __u32 value)
{
	return address << 32 | value;
}

static __always_inline __u64 address_in(__u64 entry)
{
	return (__s64)entry >> 32;
}

/* The address's slot, a free one, or NULL. If two CPUs race for a slot, one retries later. */
static __always_inline volatile __u64 *slot_for(struct rule_cache *cache, __u64 address)
{
	volatile __u64 *slots = home_slot(cache, address);

	for (int probe = 0; probe < RULE_PROBES; probe++) {
		__u64 entry = slots[probe];

		if (!entry || address_in(entry) == address)
			return &slots[probe];
	}
	return NULL;
}

static __always_inline __u64 module_at(struct instruction_cache *cache, __u64 instruction)
{
	__u64 page = instruction & -CODE_PAGE;
	volatile __u64 *slot = &cache->modules[slot_number(page / CODE_PAGE, MODULE_SLOT_BITS)];
	__u64 entry = *slot;

	if (address_in(entry) == page)
		return (__s32)entry;

	__u64 module = find_module(instruction);

	if (module != MODULE_NOT_KNOWN)
		*slot = make_entry(page, module);
	return module;
}

/* As the kernel's unwinder finds it. RULE_UNKNOWN while a module that is changing may own it. */
__noinline __u32 look_up_rule(__u64 instruction)
{
	struct instruction_cache *cache = the_cache(&instruction_cache);
	struct orc_table table = unwinder_settings.core_table;
	__u32 flags = 0;

	if (!cache || address_in(make_entry(instruction, 0)) != instruction)
		return RULE_UNKNOWN;
	if (!is_core_text(instruction)) {
		if (!unwinder_settings.module_list)
			return unwinder_settings.has_modules ? STEP_ASIDE(WALK_MET_UNKNOWN_MODULES)
							     : FRAME_POINTER_RULE;

		__u64 module = module_at(cache, instruction);

		if (module <= NO_MODULE)
			return module == NO_MODULE ? FRAME_POINTER_RULE : RULE_UNKNOWN;
		table = table_of_module((const void *)module);
		flags = RULE_OUTSIDE_CORE;
	}
	if (!table.count)
		return STEP_ASIDE(WALK_MET_UNUSUAL_CODE);
	return rule_from_orc(find_orc_entry(&table, instruction)) | flags;
}

/*
 * Whether a rule may be used without checking it against the kernel's stack. The rule for generated
 * code is a guess, so never; nor any rule while userspace is trying out ORC encodings.
 */
static __always_inline bool is_trusted(__u32 rule)
{
	return unwinder_state.phase != UNWINDER_PROVING && way_of(rule) != RULE_GENERATED &&
	       (way_of(rule) == RULE_STEP_ASIDE || unwinder_state.proved_forms & form_bit(rule));
}

/* RULE_UNKNOWN if the rule has to be proved first. */
__noinline __u32 rule_for_return_address(__u64 address)
{
	struct rule_cache *cache = the_cache(&rule_cache);

	if (!cache || is_return_trampoline(address))
		return STEP_ASIDE(WALK_MET_RETURN_TRAMPOLINE);

	volatile __u64 *slot = slot_for(cache, address);

	if (!slot)
		return STEP_ASIDE(WALK_CACHE_FULL);

	__u64 entry = *slot;

	if (address_in(entry) == address)
		return entry;

	__u32 rule = follows_call(address) ? look_up_rule(address - 1) : RULE_UNKNOWN;

	if (!is_trusted(rule))
		return RULE_UNKNOWN;
	*slot = make_entry(address, rule);
	return rule;
}

/* The same, for an instruction that was interrupted. */
__noinline __u32 rule_for_instruction(__u64 instruction)
{
	struct instruction_cache *cache = the_cache(&instruction_cache);

	if (!cache || is_return_trampoline(instruction))
		return STEP_ASIDE(WALK_MET_RETURN_TRAMPOLINE);

	volatile __u64 *slot = instruction_slot(cache, instruction);
	__u64 entry = *slot;

	if (address_in(entry) == instruction)
		return entry;

	__u32 rule = look_up_rule(instruction);

	if (!is_trusted(rule))
		return RULE_UNKNOWN;
	*slot = make_entry(instruction, rule);
	return rule;
}

#define SWEEP_BATCH 256

struct sweep_batch {
	volatile __u64 entries[SWEEP_BATCH];
};

__noinline int sweep_batch(struct sweep_batch *batch)
{
#pragma nounroll
	for (int i = 0; batch && i < SWEEP_BATCH; i++) {
		__u64 entry = batch->entries[i];

		if (entry && !is_core_text(address_in(entry)))
			batch->entries[i] = 0;
	}
	return 0;
}

static __always_inline void sweep(char *cache, __u64 size)
{
	const __u64 batch = sizeof(struct sweep_batch);

	if (!cache)
		return;
#pragma nounroll
	for (__u64 at = 0; at < size - batch; at += batch)
		sweep_batch((void *)(cache + at));
	sweep_batch((void *)(cache + size - batch));
}

/*
 * For when a module comes or goes, before any other code can run at its address. No CPU can put
 * one of its rules back afterwards, since a rule is learnt only from a stack that is in that code.
 */
static __always_inline void forget_rules_outside_core(void)
{
	sweep(the_cache(&rule_cache), sizeof(struct rule_cache));
	sweep(the_cache(&instruction_cache), sizeof(struct instruction_cache));
}
