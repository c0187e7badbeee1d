/* A rule says how to get from one frame to its caller. The kernel's ORC tables have them. */
#pragma once

#include "arch/registers.h"
#include "core/state.h"
#include "shared/unwinder_abi.h"
#include "stacks/unwind/kernel_word.h"

const volatile struct unwinder_settings unwinder_settings = {};
volatile struct unwinder_state unwinder_state = {};

/*
 * A rule is 32 bits. From the lowest: the way to the caller's SP, some flags, how far below that SP
 * the caller's BP was saved (0 if it was not), and a signed offset.
 */
enum {
	RULE_UNKNOWN = 0,
	RULE_FROM_SP = 1, /* SP + offset */
	RULE_FROM_BP = 2, /* BP + offset */
	RULE_STORED_AT_SP = 3, /* *SP + offset, after a switch to the interrupt stack */
	RULE_STORED_AT_BP = 4, /* *(BP + offset), in a function that has realigned its stack */
	RULE_GENERATED =
		5, /* code without a table, which the kernel takes to keep frame pointers */
	RULE_STEP_ASIDE = 6, /* the offset is the reason, an enum walk_outcome */
	RULE_LAST = 8, /* the bottom of a kernel thread */
	RULE_WAY = 15,

	RULE_ENTRY = 16, /* the way leads to the registers that were saved on entry to the kernel */
	RULE_BP_BELOW_BP =
		32, /* the caller's BP was saved relative to this BP, not to its own SP */
	RULE_FORM = 63,
	RULE_OUTSIDE_CORE = 64,

	RULE_BP_SHIFT = 8,
	RULE_BP_MASK = 0xff,
	RULE_OFFSET_SHIFT = 16,
};

#define WORD sizeof(__u64)
#define MAKE_RULE(form, bp_depth, offset) \
	((__u32)(offset) << RULE_OFFSET_SHIFT | (bp_depth) << RULE_BP_SHIFT | (form))
#define STEP_ASIDE(reason) MAKE_RULE(RULE_STEP_ASIDE, 0, reason)
#define FRAME_POINTER_RULE MAKE_RULE(RULE_GENERATED | RULE_OUTSIDE_CORE, 2 * WORD, 2 * WORD)

#ifdef ARCH_HAS_ORC
#define HAS_ORC true
#else
#define HAS_ORC false
#endif

#define CALL_SIZE 5
#define ORC_REGISTER_NONE 0
/* Enough for 16 million entries. */
#define MAX_SEARCH_STEPS 24

/* The kernel's struct orc_entry, whose size and field positions have never changed. */
union orc_entry {
	struct {
		__s16 sp_offset, bp_offset;
		__u8 sp_register : 4, bp_register : 4;
		__u8 kind;
	} is;
	__u64 word;
};

static __always_inline __u32 way_of(__u32 rule)
{
	return rule & RULE_WAY;
}

static __always_inline __s64 offset_of(__u32 rule)
{
	__u64 high = (__u64)rule << 32;

	/* Without this barrier clang uses three shifts, on the critical path of the walk. */
	barrier_var(high);
	return (__s64)high >> (32 + RULE_OFFSET_SHIFT);
}

static __always_inline __u32 bp_depth_of(__u32 rule)
{
	return rule >> RULE_BP_SHIFT & RULE_BP_MASK;
}

static __always_inline __u64 form_bit(__u32 rule)
{
	return 1ULL << (rule & RULE_FORM);
}

/* The last entry that starts at or below the instruction. */
static __always_inline union orc_entry find_orc_entry(const struct orc_table *table,
						      __u64 instruction)
{
	__u64 first = 0, count = table->count;
	union orc_entry entry;

#pragma nounroll
	for (int i = 0; i < MAX_SEARCH_STEPS && count > 1; i++) {
		__u64 place = table->addresses + (first + count / 2) * sizeof(__s32);
		__s64 beyond = (__s64)(place + (__s32)kernel_word(place) - instruction);

		/* A mask, since a branch here is mispredicted half of the time. */
		first += count / 2 & (beyond - 1) >> 63;
		count -= count / 2;
	}
	entry.word = kernel_word(table->entries + first * sizeof(entry.is));
	return entry;
}

static __always_inline __u32 way_from_register(__u8 number)
{
	const volatile struct orc_encoding *encoding = &unwinder_state.encoding;

	if (number == encoding->registers.sp)
		return RULE_FROM_SP;
	if (number == encoding->registers.bp)
		return RULE_FROM_BP;
	if (number == encoding->registers.at_sp)
		return RULE_STORED_AT_SP;
	return number == encoding->registers.at_bp ? RULE_STORED_AT_BP : RULE_UNKNOWN;
}

static __always_inline __u32 rule_from_orc(union orc_entry entry)
{
	const volatile struct orc_encoding *encoding = &unwinder_state.encoding;
	const __u32 unusual = STEP_ASIDE(WALK_MET_UNUSUAL_CODE);
	__u32 form = way_from_register(entry.is.sp_register);
	__u32 bp_depth = -entry.is.bp_offset;

	if (entry.is.kind == encoding->kinds.end && entry.is.sp_register == ORC_REGISTER_NONE)
		return RULE_LAST;
	if (form == RULE_UNKNOWN)
		return unusual;
	if (entry.is.kind == encoding->kinds.entry && entry.is.bp_register == ORC_REGISTER_NONE)
		return MAKE_RULE(form | RULE_ENTRY, 0, entry.is.sp_offset);
	if (entry.is.kind != encoding->kinds.call)
		return unusual;
	if (entry.is.bp_register == ORC_REGISTER_NONE)
		return MAKE_RULE(form, 0, entry.is.sp_offset);

	if (entry.is.bp_register == encoding->registers.bp)
		form |= RULE_BP_BELOW_BP;
	else if (entry.is.bp_register != encoding->registers.previous_sp || !bp_depth)
		return unusual;
	return bp_depth > RULE_BP_MASK ? unusual : MAKE_RULE(form, bp_depth, entry.is.sp_offset);
}

/* Code that stays where it is. The first CPU's idle stack has return addresses in init text. */
static __always_inline bool is_core_text(__u64 address)
{
	return address - settings.core_start < settings.core_size ||
	       address - settings.init_start < settings.init_size;
}

/* The kernel's unwinder reports the address that such a trampoline stands for. */
static __always_inline bool is_return_trampoline(__u64 address)
{
	bool is = false;

	for (int i = 0; i < RETURN_TRAMPOLINES; i++)
		is |= address == unwinder_settings.return_trampolines[i];
	return is && address;
}

/* True after CALL rel32 or CALL *REG, which a trampoline's address or a stray word would not be. */
static __always_inline bool follows_call(__u64 address)
{
	__u64 code = kernel_word(address - WORD);

	return (__u8)(code >> 8 * (WORD - CALL_SIZE)) == 0xe8 || (code >> 48 & 0xf8ff) == 0xd0ff;
}
