/* -e CATEGORY:NAME: as a perf tracepoint where its fields are read, and otherwise as a raw one. */
#pragma once

#include "core/hit.h"
#include "events/fields.h"
#include "events/syscall_dispatch.h"

/* Raw tracepoints have no cookie before Linux 6.10, so each needs a program of its own. */
const volatile __u32 raw_events[32] = {};

static __always_inline void tracepoint_hit(void *ctx, __u32 event)
{
	struct field_verdict verdict = {.weight = 1};

	if (!reads_fields || fields_accept(ctx, event, &verdict))
		profile_hit(ctx, (struct hit){TRIGGER_TRACEPOINT, event, verdict.weight,
					      .field_values = verdict.values});
}

SEC("tracepoint")
int on_tracepoint(void *ctx)
{
	if (is_wanted())
		tracepoint_hit(ctx, bpf_get_attach_cookie(ctx));
	return KEEP_FOR_OTHERS;
}

/*
 * A program's variables can be on a stack that is per CPU, so it must never interrupt itself. In
 * Linux 7.2, one that served both syscalls:* and other tracepoints would.
 */
SEC("tracepoint")
int on_syscall(void *ctx)
{
	if (is_wanted())
		tracepoint_hit(ctx, bpf_get_attach_cookie(ctx));
	return KEEP_FOR_OTHERS;
}

SEC("tracepoint")
int on_any_syscall(void *ctx)
{
	__u32 event;

	if (find_syscall_event(ctx, &event) && is_wanted())
		tracepoint_hit(ctx, event);
	return KEEP_FOR_OTHERS;
}

static __noinline void raw_tracepoint_hit(void *ctx, __u32 event, __u64 entry_frame)
{
	profile_hit(ctx,
		    (struct hit){TRIGGER_RAW_TRACEPOINT, event, 1, .entry_frame = entry_frame});
}

#define RAW_PROGRAM(row, column) \
	SEC("raw_tp") int on_raw_##row##column(void *ctx) \
	{ \
		if (is_wanted()) \
			raw_tracepoint_hit(ctx, raw_events[0##row##column], \
					   frame_of_entry_point()); \
		return 0; \
	}
#define RAW_PROGRAM_PAIR(row, left, right) RAW_PROGRAM(row, left) RAW_PROGRAM(row, right)
#define RAW_PROGRAM_ROW(row) \
	RAW_PROGRAM_PAIR(row, 0, 1) \
	RAW_PROGRAM_PAIR(row, 2, 3) RAW_PROGRAM_PAIR(row, 4, 5) RAW_PROGRAM_PAIR(row, 6, 7)

/* on_raw_00 to on_raw_37: the slot's number, in octal. */
RAW_PROGRAM_ROW(0)
RAW_PROGRAM_ROW(1)
RAW_PROGRAM_ROW(2)
RAW_PROGRAM_ROW(3)
