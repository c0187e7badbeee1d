/* What bpf/profile.bpf.c and user/collect share. docs/architecture.md shows how it fits together.
 */
#pragma once

#include <linux/types.h>

/* The kernel's own default limit, kernel.perf_event_max_stack. */
#define MAX_FRAMES 127
#define COMM_SIZE 16
/* How many of our programs may be under way on one CPU, each interrupting the one before. */
#define CONTEXTS_PER_CPU 4
/* Raw tracepoints have no cookie before Linux 6.10, so each needs a program of its own. */
#define RAW_TRACEPOINT_SLOTS 32
/* The size of the largest architecture's user registers. */
#define REGISTER_WORDS 34
#define SNAPSHOT_CHUNK 4096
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

enum split {
	SPLIT_PID = 1,
	SPLIT_TID = 2,
	SPLIT_CPU = 4,
	SPLIT_CGROUP = 8,
};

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
	__u64 clock_period_ns;
	__u64 min_sleep_ns;
	__u64 user_address_mask; /* clears the signature from a return address */
	__u64 target_sieve; /* each target's SIEVE_BIT: most others need no look-up */
	__u64 pid_namespace_device, pid_namespace_inode;
	__u32 in_pid_namespace;
	__u32 targets; /* a bit for each enum target_kind in use */
	__u32 split;
	__u32 sleep_states;
	__u32 kernel_stacks, user_stacks;
	__u32 snapshot_chunks; /* of the user stack, for DWARF; else 0 */
	__u32 snapshot_wake_bytes;
	__u32 max_frames;
	__u32 counters_by_frequency;
	__u32 table_count; /* in each half */
	__u32 table_size;
	__u32 index_slots; /* a power of two */
	__u32 child_pid_offset; /* in sched_process_fork's record, where there is no BTF */
	__u32 raw_events[RAW_TRACEPOINT_SLOTS];
	__u32 off_cpu_event;
	__u32 idle;
};

enum sample_flags {
	SAMPLE_IDLE = 1, /* a clock tick in the idle task */
	SAMPLE_UNREADABLE = 2, /* the kernel failed to give a stack */
	SAMPLE_EXACT_LEAF = 4, /* the kernel stack starts at an interrupted or probed instruction */
	SAMPLE_UNDER_TRACER = 8, /* the kernel stack starts inside the tracer */
	SAMPLE_USER_CUT = 16, /* the user stack goes on in memory that could not be read */
};

/* All that tells samples apart, but for their frames. What the run does not need stays 0. */
struct sample_key {
	char comm[COMM_SIZE];
	__u64 cgroup;
	__u64 caller; /* of a probed function, which a frame-pointer unwinder misses */
	__u32 pid, tid;
	__u16 event, cpu;
	__u8 kernel_depth, user_depth;
	__u16 flags;
};

/* A sample while it is being taken. Frames are leaf first. */
struct sample {
	__u64 id;
	struct sample_key key;
	__u64 kernel[MAX_FRAMES];
	__u64 user[MAX_FRAMES];
};

/*
 * A table is an index of settings.index_slots record offsets, then the records, each followed by
 * its kernel and user frames.
 */
struct stack_record {
	__u64 id;
	__u64 hits, weight; /* `hits` is 0 until the rest is written */
	__u64 first_ns, last_ns;
	struct sample_key key;
};

#define LARGEST_RECORD_SIZE (sizeof(struct stack_record) + sizeof(__u64) * 2 * MAX_FRAMES)

/* A sample whose user stack is unwound in userspace. */
struct stack_snapshot {
	__u64 time_ns, weight;
	struct sample_key key;
	__u64 kernel[MAX_FRAMES];
	__u64 registers[REGISTER_WORDS];
	__u32 stack_start, stack_end; /* the part of `stack` from SP up */
	char stack[];
};

struct hit_counters {
	__u64 seen;
	__u64 unwound_cached, unwound_kernel, unwound_mismatched;
};

struct context_state {
	__u64 sequence; /* odd while a program holds this context */
	struct hit_counters counters[2];
} __attribute__((aligned(64)));

struct cpu_state {
	struct context_state contexts[CONTEXTS_PER_CPU];
	__u64 record_bytes[2]; /* claimed in the table of this number, in each half */
	__u64 late_ticks;
	__u64 unowned_drops; /* samples that the kernel dropped across a context switch */
	__u64 came_up_ns; /* its last step towards being online, until userspace has seen it */
};

enum loss_reason {
	LOSS_TABLE_FULL, /* the only one that hit_counters.seen includes */
	LOSS_NESTING,
	LOSS_DROPPED,
	LOSS_NO_MEMORY,
	LOSS_SNAPSHOTS_FULL,
	LOSS_REASONS,
};

struct loss {
	__u64 hits, weight;
};

struct event_losses {
	struct loss in_half[2][LOSS_REASONS];
};

_Static_assert(sizeof(struct target_key) == 24, "shared with BPF");
_Static_assert(sizeof(struct settings) == 280, "shared with BPF");
_Static_assert(sizeof(struct sample_key) == 48, "hashed as whole words");
_Static_assert(sizeof(struct sample) == 2088, "shared with BPF");
_Static_assert(sizeof(struct stack_record) == 88, "shared with BPF");
_Static_assert(sizeof(struct stack_snapshot) == 1360, "shared with BPF");
_Static_assert(sizeof(struct cpu_state) == 576, "whole cache lines");
_Static_assert(sizeof(struct event_losses) == 160, "shared with BPF");
