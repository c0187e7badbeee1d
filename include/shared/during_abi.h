/* What BPF and userspace share for --during. docs/architecture.md explains it. */
#pragma once

#include "shared/collector_abi.h"

/* What decides whether a call is kept. */
enum during_choice {
	DURING_OFF,
	DURING_EVERY_CALL,
	DURING_BY_TIME, /* --slower alone: a call that has lasted that long is sure to be kept */
	DURING_BY_FIELDS, /* --where: an inner call may be kept although the outer one is not */
};

#define INSIDERS_PER_SET 8
#define HELD_LOSS_KINDS 4

#define HOLD_PAGE_SIZE 8192
#define HOLD_PAGES_PER_THREAD 128
#define HOLD_BUCKETS 64
#define MOST_HELD_RECORDS (HOLD_PAGE_SIZE / sizeof(struct held_record) * HOLD_PAGES_PER_THREAD)

/*
 * An insider's state is one word, so that one swap both decides its call and takes its hold. From
 * the top: 32 bits that tell its calls apart, the hold's first page, these flags, and the number of
 * programs that are adding to the hold.
 */
#define INSIDER_ADDERS 0xffULL
#define INSIDER_IN_CALL 0x100ULL
#define INSIDER_KEPT 0x200ULL
#define INSIDER_PAGE_SHIFT 16
#define INSIDER_PAGE(state) ((__u16)((state) >> INSIDER_PAGE_SHIFT))
#define INSIDER_CALL_SHIFT 32

/* A loss that counts only if the call is kept. */
struct held_loss {
	__u64 kind; /* 0 if unused */
	struct raw_values values;
};

/* A thread that is inside a call of --during. */
struct insider {
	__u64 state;
	__u64 began_ns; /* of its outermost call; 0 if that was before the run */
	__u64 counted_until_ns; /* the time of that call. Whoever swaps it counts the time since. */
	__u64 kept_ns; /* the time of its inner calls that were kept */
	__u64 registers, position; /* of a user function, for core/user_frames.h; else 0 */
	__u32 records; /* numbers its held records */
	__u32 innermost_from; /* the first number that belongs to its innermost call */
	__u32 loss_number; /* its latest loss takes a number too; 0 if it has none */
	__u16 last_page; /* of its hold, once that has been taken at the end of the run */
	__u8 needs_only_time; /* to be kept: its outermost call has passed any --where */
	__u8 outermost_is_kept;
	struct held_loss losses[HELD_LOSS_KINDS];
};

/* The start of a hold's first page. Offsets are into the pool, where page 0 is never used. */
struct hold {
	__u32 free_offset, newest;
	__u32 page_count, padding;
	__u32 buckets[HOLD_BUCKETS];
	__u16 pages[HOLD_PAGES_PER_THREAD]; /* after the first */
};

/* What follows it is as in a count table. */
struct held_record {
	__u32 older, next_in_bucket;
	__u32 number, padding;
	__u64 end_ns, reach_ns; /* for --timeline, of its first hit. The others are in that cell. */
	struct stack_record record; /* `hits` is 0 once it has gone to a table */
};

_Static_assert(sizeof(struct hold) + sizeof(struct held_record) + 2 * LARGEST_RECORD_SIZE <
		       HOLD_PAGE_SIZE,
	       "a record and its waker's fit in any page");
