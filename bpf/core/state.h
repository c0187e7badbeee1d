/* The settings and state that all event kinds share, and the claiming of a context. */
#pragma once

#include "arch/registers.h"
#include "core/environment.h"
#include "shared/collector_abi.h"

const volatile struct settings settings = {};
volatile __u64 run_start_ns = 0;

/* Set by userspace. Hits count only while `running`, in the count tables of one half. */
volatile __u32 running = 0;
volatile __u32 active_half = 0; /* rises at each switch; its lowest bit is the half */

MAPPED_ARRAY(cpu_states, struct cpu_state, SIZED_BY_USERSPACE);

PERCPU_ARRAY(scratch, struct sample, CONTEXTS_PER_CPU);

MAPPED_ARRAY(losses, struct event_losses, SIZED_BY_USERSPACE);

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
} wakeups SEC(".maps");

/* A perf tracepoint program that returns 0 hides the event from every other perf user. */
#define KEEP_FOR_OTHERS 1

/*
 * The type of hook, which decides how a stack is taken; event kinds share these. It is always a
 * constant, so that each entry point gets only its own code.
 */
enum trigger {
	TRIGGER_CLOCK,
	TRIGGER_COUNTER,
	TRIGGER_RAW_TRACEPOINT,
	TRIGGER_TRACEPOINT,
	TRIGGER_KPROBE,
	TRIGGER_SWITCH,
	/* These two fire in user code: anywhere in a function, and at its first instruction. */
	TRIGGER_USDT,
	TRIGGER_UPROBE,
};

/* The sole use of one scratch sample and one set of counters, until it is released. */
struct context {
	struct context_state *state;
	struct hit_counters *counters;
	struct sample *sample;
	__u32 index, half, cpu;
	__u64 entry_frame; /* see frame_of_entry_point() */
};

volatile __u32 always_zero = 0;

/* Hides a value from the verifier, which would check the code after it once for each value. */
static __always_inline __u32 unknown_to_verifier(__u32 value)
{
	return value ^ always_zero;
}

const volatile bool never = false;

/*
 * For each entry point of a uprobe. From Linux 6.13 its variables would be on a stack that is per
 * CPU, although it can be preempted and entered again. The kernel gives no such stack to a program
 * that has a tail call, even a dead one.
 */
static __always_inline void stay_off_private_stack(void *ctx)
{
	if (never)
		bpf_tail_call(ctx, NULL, 0);
}

/* The verifier lets no pointer be hashed, or be passed to a global function as a number. */
static __always_inline __u64 address_as_number(const void *pointer)
{
	__u64 number;

	bpf_probe_read_kernel(&number, sizeof(number), &pointer);
	return number;
}

#define FOR_EACH_PART(part) _Pragma("unroll") for (__u32(part) = 0; (part) < THREAD_PARTS; (part)++)

static __always_inline bool takes_part(enum stack_part part)
{
	return PART_IS_USER(part) ? settings.user_stacks : settings.kernel_stacks;
}

static __always_inline struct cpu_state *state_of_cpu(__u32 cpu)
{
	return bpf_map_lookup_elem(&cpu_states, &cpu);
}

static __always_inline void wake_userspace(void)
{
	__u64 nothing = 0;

	bpf_ringbuf_output(&wakeups, &nothing, sizeof(nothing), 0);
}

static __always_inline void add_loss(__u32 half, __u32 event, enum loss_reason reason, __u64 hits,
				     __u64 weight)
{
	struct event_losses *of_event = bpf_map_lookup_elem(&losses, &event);
	__u64 index = reason;

	/* Linux 6.1 loses a bound that is checked on half of a register. */
	barrier_var(index);
	if (!of_event || index >= LOSS_REASONS)
		return;

	struct raw_values *loss = &of_event->in_half[half & 1][index];

	__sync_fetch_and_add(&loss->hits, hits);
	__sync_fetch_and_add(&loss->weight, weight);
}

static __noinline void lose_in_half(__u32 half, __u32 event, enum loss_reason reason, __u64 hits,
				    __u64 weight)
{
	add_loss(half, event, reason, hits, weight);
}

static __always_inline void lose(__u32 event, enum loss_reason reason, __u64 hits, __u64 weight)
{
	lose_in_half(active_half, event, reason, hits, weight);
}

static __always_inline bool try_to_claim(struct context_state *state)
{
	__u64 even = *(volatile __u64 *)&state->sequence & ~1ULL;

	return __sync_val_compare_and_swap(&state->sequence, even, even + 1) == even;
}

static __noinline __u32 claim_nested_index(struct cpu_state *cpu)
{
	__u32 index = 1;

	while (index < CONTEXTS_PER_CPU && !try_to_claim(&cpu->contexts[index]))
		index++;
	return index;
}

/* The usual case is inline: where returns are guarded against speculation, a call costs 10 ns. */
static __always_inline __u32 claim_free_index(struct cpu_state *cpu)
{
	return unknown_to_verifier(try_to_claim(&cpu->contexts[0]) ? 0 : claim_nested_index(cpu));
}

static __always_inline bool claim_context(struct context *context)
{
	context->cpu = bpf_get_smp_processor_id();

	struct cpu_state *cpu = state_of_cpu(context->cpu);

	if (!cpu)
		return false;

	__u64 index = claim_free_index(cpu);
	__u32 key = index;

	context->sample = bpf_map_lookup_elem(&scratch, &key);
	barrier_var(index);
	if (!context->sample || index >= CONTEXTS_PER_CPU)
		return false;
	context->index = index;
	context->state = &cpu->contexts[index];
	/* Read after the claim: userspace switches halves, then waits for each held context. */
	context->half = active_half & 1;
	context->counters = &context->state->counters[context->half];
	return true;
}

static __always_inline void store_after_other_writes(__u64 *place, __u64 value)
{
#ifdef ARCH_ORDERS_STORES
	barrier();
	*(volatile __u64 *)place = value;
#else
	__sync_lock_test_and_set(place, value);
#endif
}

static __always_inline void release_context(const struct context *context)
{
	store_after_other_writes(&context->state->sequence, context->state->sequence + 1);
}
