/* What the cached unwinder in bpf/stacks/unwind/ shares with user/track/kernel_unwinder.c. */
#pragma once

#include <linux/types.h>

#define RETURN_TRAMPOLINES 3

/* Read-only in BPF. */
struct unwinder_settings {
	__u64 orc_addresses, orc_entries; /* the kernel's two parallel tables */
	__u64 orc_count;
	/* What tracers put on the stack in place of a return address; 0 if the kernel lacks one. */
	__u64 return_trampolines[RETURN_TRAMPOLINES];
	__u32 enabled;
	__u32 verify; /* check every stack, and carry on after a disagreement */
};

/* The numbers in the kernel's struct orc_entry, which are no ABI and have changed. */
struct orc_encoding {
	struct {
		__u8 sp, bp, previous_sp;
	} registers;
	/* The entry's last byte: its type, and the flags that go with it. */
	struct {
		__u8 call, entry, end;
	} kinds;
};

enum unwinder_phase {
	UNWINDER_PROVING, /* the encoding is on trial, and nothing is attached */
	UNWINDER_SERVING,
	UNWINDER_DISAGREED,
};

struct unwinder_state {
	__u16 phase;
	struct orc_encoding encoding;
};

/* What the program prove_unwinder returns. */
enum proof_result {
	PROOF_INCOMPLETE,
	PROOF_AGREED,
	PROOF_DISAGREED,
};

_Static_assert(sizeof(struct unwinder_settings) == 56, "shared with BPF");
_Static_assert(sizeof(struct unwinder_state) == 8, "shared with BPF");
