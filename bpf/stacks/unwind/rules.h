/* A rule says how to get from one return address to the next. The kernel's ORC table has them. */
#pragma once

#include "arch/registers.h"
#include "core/state.h"
#include "shared/unwinder_abi.h"
#include "stacks/unwind/kernel_word.h"

const volatile struct unwinder_settings unwinder_settings = {};
volatile struct unwinder_state unwinder_state = {};

/*
 * A rule is 32 bits: these flags, then how far below the caller's SP its BP was saved (0 if it was
 * not), then how far the caller's SP lies above the base register.
 */
enum {
	RULE_UNKNOWN = 0,
	RULE_FOLLOW = 1,
	RULE_BASE_IS_BP = 2,
	RULE_ENTRY = 4, /* the "return address" is the IP in the registers saved by kernel entry */
	RULE_LAST = 8, /* the bottom of a kernel thread */
	RULE_STEP_ASIDE = 16,
	RULE_BP_SHIFT = 8,
	RULE_BP_MASK = 0xff,
	RULE_SP_SHIFT = 16,
};

#ifdef __TARGET_ARCH_x86
#define HAS_ORC true
#else
#define HAS_ORC false
#endif

#define WORD sizeof(__u64)
#define ORC_REGISTER_NONE 0

/* The kernel's struct orc_entry, whose size and field positions have never changed. */
union orc_entry {
	struct {
		__s16 sp_offset, bp_offset;
		__u8 sp_register : 4, bp_register : 4;
		__u8 kind;
	} is;
	__u64 word;
};

/* The last entry that starts at or below the address. */
static __always_inline union orc_entry find_orc_entry(__u64 address)
{
	__u64 first = 0;
	union orc_entry entry;

	for (__u64 count = unwinder_settings.orc_count; count > 1; count -= count / 2) {
		__u64 middle = first + count / 2;
		__u64 place = unwinder_settings.orc_addresses + middle * sizeof(__s32);

		if (place + (__s32)kernel_word(place) <= address)
			first = middle;
	}
	entry.word = kernel_word(unwinder_settings.orc_entries + first * sizeof(entry.is));
	return entry;
}

static __always_inline __u32 rule_from_orc(union orc_entry entry)
{
	const volatile struct orc_encoding *encoding = &unwinder_state.encoding;
	__s32 sp_offset = entry.is.sp_offset, bp_depth = -entry.is.bp_offset;
	__u32 flags = RULE_FOLLOW;

	if (entry.is.kind == encoding->kinds.end && entry.is.sp_register == ORC_REGISTER_NONE)
		return RULE_LAST;
	if (entry.is.kind == encoding->kinds.entry && sp_offset >= 0) {
		flags |= RULE_ENTRY;
		sp_offset += (REG_IP + 1) * WORD;
	} else if (entry.is.kind != encoding->kinds.call || sp_offset <= 0) {
		return RULE_STEP_ASIDE;
	}

	if (entry.is.sp_register == encoding->registers.bp)
		flags |= RULE_BASE_IS_BP;
	else if (entry.is.sp_register != encoding->registers.sp)
		return RULE_STEP_ASIDE;

	if (entry.is.bp_register == ORC_REGISTER_NONE)
		bp_depth = 0;
	else if (entry.is.bp_register != encoding->registers.previous_sp || bp_depth <= 0 ||
		 bp_depth > RULE_BP_MASK)
		return RULE_STEP_ASIDE;
	return (__u32)sp_offset << RULE_SP_SHIFT | bp_depth << RULE_BP_SHIFT | flags;
}

static __always_inline bool returns_to_core_text(__u64 address)
{
	return address - settings.core_start - 1 < settings.core_size - 1;
}

/* Code that stays where it is, and that the kernel's unwinder reports as it finds it. */
static __always_inline bool may_have_rule(__u64 address)
{
	for (int i = 0; i < RETURN_TRAMPOLINES; i++)
		if (address == unwinder_settings.return_trampolines[i])
			return false;
	return returns_to_core_text(address);
}

/* The rule is that of the call, which ends just before the address that it returns to. */
__noinline __u32 rule_from_kernel_table(__u64 return_address)
{
	return rule_from_orc(find_orc_entry(return_address - 1));
}
