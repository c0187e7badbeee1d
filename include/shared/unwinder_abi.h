/* What the cached unwinder's BPF code shares with userspace. */
#pragma once

#include <linux/types.h>

#define RETURN_TRAMPOLINES 3
#define FTRACE_TEMPLATES 2

/* Two parallel arrays: where each entry starts to apply, and the entries. */
struct orc_table {
	__u64 addresses, entries, count;
};

/* The core function of which an ftrace trampoline is a copy; 0 if the kernel lacks it. */
struct ftrace_template {
	__u64 start, call;
};

/* Read-only in BPF. */
struct unwinder_settings {
	struct orc_table core_table;
	/* What tracers put on the stack in place of a return address; 0 if the kernel lacks one. */
	__u64 return_trampolines[RETURN_TRAMPOLINES];
	struct ftrace_template ftrace_templates[FTRACE_TEMPLATES];
	__u64 module_list; /* the head of the kernel's list; 0 if it cannot be found or read */
	__u32 has_modules;
	__u16 enabled;
	__u16 verify; /* check every stack, and carry on after a disagreement */
};

/* The numbers in the kernel's struct orc_entry, which are no ABI and have changed. */
struct orc_encoding {
	struct {
		__u8 sp, bp, previous_sp, at_sp, at_bp;
	} registers;
	/* The entry's last byte: its type, and the flags that go with it. */
	struct {
		__u8 call, entry, end;
	} kinds;
};

enum unwinder_phase {
	UNWINDER_PROVING, /* the encoding is on trial, and no probe is attached */
	UNWINDER_SERVING,
	UNWINDER_OFF,
};

/* How a walk ends. Each outcome from WALK_NEEDS_RULE on is a reason to ask the kernel instead. */
enum walk_outcome {
	WALK_GOES_ON,
	WALK_COMPLETE,
	WALK_NOT_TRIED,
	WALK_DISAGREES,
	WALK_NEEDS_RULE,
	WALK_MET_RETURN_TRAMPOLINE,
	WALK_MET_UNKNOWN_MODULES,
	WALK_MET_UNUSUAL_CODE,
	WALK_TOO_DEEP,
	WALK_CACHE_FULL,
	WALK_OUTCOMES,
};

struct unwinder_state {
	__u64 phase;
	struct orc_encoding encoding;
	__u64 proved_forms; /* a bit for each form of rule that has matched the kernel's step */
	/* Keeps what is written below out of the cache lines that every walk reads. */
	__u64 padding[8];
	/* Only for choosing a warning, so CPUs add to these without atomics. */
	__u64 left_to_kernel[WALK_OUTCOMES];
	__u64 more_padding[8];
};

_Static_assert(sizeof(struct unwinder_settings) == 96, "shared with BPF");
_Static_assert(sizeof(struct unwinder_state) == 232, "shared with BPF");
