/* What bpf/profile.bpf.c and user/collect/ share. docs/architecture.md explains it. */
#pragma once

#include "shared/account_list.h"
#include "shared/duration_buckets.h"
#include "shared/label_list.h"
#include "shared/stack_parts.h"
#include "shared/timeline_cell.h"

#include <linux/types.h>

/* The kernel's own default limit, kernel.perf_event_max_stack. */
#define MAX_FRAMES 127
#define COMM_SIZE 16
/* How many of our programs may be under way on one CPU, each interrupting the one before. */
#define CONTEXTS_PER_CPU 4
/* The size of the largest architecture's user registers. */
#define REGISTER_WORDS 37
#define COPY_CHUNK 4096
#define PID_LIMIT (1 << 22)
#define SYSCALL_NUMBERS 1024

enum syscall_direction {
	SYSCALL_ENTER,
	SYSCALL_EXIT,
	SYSCALL_DIRECTIONS,
};

enum target_kind {
	TARGET_PID,
	TARGET_TID,
	TARGET_COMM,
	TARGET_CGROUP,
	TARGET_CPU,
	TARGET_COMMAND,
};

struct target_key {
	__u64 kind;
	union {
		__u64 number;
		char comm[COMM_SIZE];
	};
};

#define SIEVE_BIT(number) (1ULL << (number) % 64)

enum sleep_state {
	SLEEP_INTERRUPTIBLE = 1,
	SLEEP_UNINTERRUPTIBLE = 2,
	SLEEP_RUNNABLE = 4,
	SLEEP_IDLE = 8,
	SLEEP_STOPPED = 16,
};

/* Read-only in BPF, so the verifier drops the code of every option that is off. */
struct settings {
	__u64 hash_seed;
	__u64 core_start, core_size;
	__u64 init_start, init_size;
	__u64 user_address_mask; /* clears the signature from a return address */
	__u64 target_sieve; /* a one-word Bloom filter, which spares most tasks a look-up */
	__u64 pid_namespace_device, pid_namespace_inode;
	__u32 in_pid_namespace;
	__u32 targets; /* a bit for each enum target_kind in use */
	__u32 split;
	__u32 kernel_stacks, user_stacks;
	__u32 copy_chunks; /* of the user stack, for DWARF; else 0 */
	__u32 copy_wake_bytes;
	__u32 max_frames;
	__u32 table_count; /* in each half */
	__u32 tables_are_shared; /* with CPUs that may come online later */
	__u32 table_size;
	__u32 index_slots; /* a power of two */
	__u32 child_pid_offset; /* in task_newtask's record, where there is no BTF */
	__u32 idle;
	__u32 timeline;
	__u32 tables_are_polled; /* waking userspace takes a lock, which not every program may */
};

enum sample_flags {
	SAMPLE_IDLE = 1, /* a clock tick or a wake-up in the idle task */
	SAMPLE_UNREADABLE = 2, /* the kernel failed to give a stack */
	/* The parts of a wait. The blocked part has no flag without --wakers. */
	SAMPLE_WOKEN = 4,
	SAMPLE_THROTTLED = 8,
	SAMPLE_QUEUED = 16,
	SAMPLE_HAS_OTHER = 32, /* the next record is the waker, or the thread that had the CPU */
	SAMPLE_COPIED = 64, /* one span, whose user stack comes as a copy too */
	/* A call that has not returned: it goes on, or its thread has ended. */
	SAMPLE_STILL_OPEN = 0x100,
	SAMPLE_CUT_OFF = 0x200,
	SAMPLE_HAS_LEAF = 0x2000,
	/* In a record: a struct raw_durations follows, without or with its buckets. */
	SAMPLE_ONE_DURATION = 0x4000,
	SAMPLE_HISTOGRAM = 0x8000,
};

enum part_flags {
	PART_EXACT_LEAF = 1, /* it starts at an interrupted or probed instruction */
	PART_UNDER_TRACER = 2, /* it starts inside the tracer */
	PART_CUT = 4, /* it goes on in memory that could not be read */
	PART_HAS_RETURNED = 8, /* its copy for DWARF starts in the caller of its first frame */
	PART_UNDER_FENTRY = 16, /* the key's `caller` is the traced function itself */
};

struct part_key {
	__u32 pid; /* of the process whose code a user part is in */
	__u8 depth, flags;
	__u16 tag; /* random; with the PID and the time taken, it leads to a span's copy */
};

/* All that tells samples apart, except their frames. What the run does not need stays 0. */
struct sample_key {
	__u64 field_values; /* of --split FIELD; see shared/field_values.h */
	SPLIT_LABELS(LABEL_FIELD)
	__u16 event, flags;
	char comm[COMM_SIZE] __attribute__((aligned(8)));
	union {
		__u64 caller; /* of a probed function, which a frame-pointer unwinder misses */
		__u64 leaf; /* with SAMPLE_HAS_LEAF: a last frame, which the event's kind spells */
	};
	struct part_key parts[THREAD_PARTS];
};

/* A sample while it is being taken, or held by a span. Frames are leaf first. */
struct sample {
	__u64 id;
	struct sample_key key;
	__u64 thread; /* with --during: whose call decides whether it is kept */
	__u64 taken_ns[THREAD_PARTS]; /* 0 where no name depends on the time */
	__u64 part_ended_ns; /* for --timeline, if the time being counted ended before now; else 0
			      */
	__u64 frames[THREAD_PARTS][MAX_FRAMES];
};

/* A part that a span holds, and that may be counted at any later time. */
struct held_stack {
	__u64 taken_ns;
	__u32 pid;
	__u16 is_user, tag;
};

struct raw_values {
	__u64 hits, weight;
};

/* The whole lengths of a record's hits. */
struct raw_durations {
	__u64 earlier_ns; /* how much of them is not in its weight, but in an earlier window's */
	__u64 shortest_ns, longest_ns;
	__u32 buckets[DURATION_BUCKETS];
};

#define DURATIONS_SIZE(flags) \
	((flags)&SAMPLE_HISTOGRAM      ? sizeof(struct raw_durations) \
	 : (flags)&SAMPLE_ONE_DURATION ? __builtin_offsetof(struct raw_durations, buckets) \
				       : 0)

/*
 * A table is an index of settings.index_slots record offsets, then the records. A record is
 * followed by its durations, if it has any, and then by the frames of each part.
 */
struct stack_record {
	__u64 id;
	struct raw_values values; /* `hits` is 0 until the rest is written */
	struct {
		__u64 first_ns, last_ns;
	} taken[THREAD_PARTS];
	/* For --timeline: the offset of its latest mark, and whether a later one found no room. */
	__u32 latest_mark, lacks_a_mark;
	struct sample_key key;
};

/* In a table, among the records. The values that its record gained after it belong in its cell. */
struct time_mark {
	__u64 id; /* TIME_MARK_ID */
	struct raw_values before; /* the record's */
	__u64 cell_start_ns;
	__u64 reach_ns; /* how long before the mark's time its first hit began to weigh */
	__u32 into_cell_ns;
	__u32 previous; /* the offset of the record's mark before this one, or 0 */
};

#define TIME_MARK_ID (~0ULL)

#define LARGEST_RECORD_SIZE \
	(sizeof(struct stack_record) + sizeof(struct raw_durations) + \
	 sizeof(__u64) * THREAD_PARTS * MAX_FRAMES)

enum copy_kind {
	COPY_OF_HIT, /* in place of a record */
	COPY_OF_SPAN, /* only the user stack, for the records of a span that has ended */
	COPY_OF_SLEEPER, /* the same, for one that goes on */
};

/* A sample whose user stack is unwound in userspace. */
struct copied_sample {
	__u64 time_ns, weight;
	__u64 kind;
	__u64 taken_ns; /* of a span's user part */
	struct sample_key key;
	__u64 kernel[MAX_FRAMES];
	__u64 user[MAX_FRAMES]; /* by frame pointer, which can lead to other stacks than this one */
	__u64 registers[REGISTER_WORDS];
	__u32 stack_start, stack_end; /* the part of `stack` from SP up */
	char stack[];
};

/* `seen` is the hits that went for a table, so of the lost ones it has only LOSS_TABLE_FULL. */
struct hit_counters {
	ACCOUNTS(ACCOUNT_FIELD, ACCOUNT_SKIP, ACCOUNT_SKIP)
};

/* The sum of all that BPF counts. */
struct bpf_counters {
	ACCOUNTS(ACCOUNT_FIELD, ACCOUNT_FIELD, ACCOUNT_SKIP)
};

/* Programs interrupt one another, so each claims a context: scratch space and counters. */
struct context_state {
	__u64 sequence; /* odd while a program holds this context */
	struct hit_counters counters[2];
} __attribute__((aligned(64)));

/* A CPU's perf events die when it goes offline, and userspace opens new ones when it is back. */
struct cpu_presence {
	__u64 stay; /* rises with each step towards being offline */
	__u64 sampled_in; /* userspace's: one more than the stay in which it last opened them */
	__u64 came_up_ns; /* its last step towards being online, until userspace has seen it */
	__u64 unsampled_ns; /* of stays that ended before that */
	__s64 highest_step; /* of this stay */
};

struct cpu_state {
	struct context_state contexts[CONTEXTS_PER_CPU];
	__u64 record_bytes[2]; /* claimed in the table of this number, in each half */
	ACCOUNTS(ACCOUNT_SKIP, ACCOUNT_FIELD, ACCOUNT_SKIP)
	struct cpu_presence presence;
	__u64 last_switched_to; /* the task, as far as off-cpu has seen */
};

struct event_losses {
	struct raw_values in_half[2][LOSS_REASONS];
};

_Static_assert(sizeof(struct cpu_state) % 64 == 0, "whole cache lines");
