/*
 * -e kmem-live. An allocation is counted like any hit, but weighs nothing: its record only takes
 * the stack to userspace, to be named. The store says which records' allocations are outstanding.
 * These programs run inside the allocator, in any context, so they allocate nothing.
 */
#pragma once

#include "core/hit.h"
#include "events/kmem/store.h"
#include "slab.h"

/* No object lies in the first page. */
#define LARGEST_RCU_HEAD_OFFSET 4095

const volatile __u32 kmem_live_event = 0;

/* Addresses that were handed out while the store still had them. Userspace takes the count. */
__u64 missed_frees = 0;

/* The value that `active_half` had when the context was claimed. */
static __always_inline __u32 turn_of(const struct context *context)
{
	__u32 now = active_half;

	return now - ((now ^ context->half) & 1);
}

static __always_inline void count_allocation(void *ctx, const struct context *context,
					     __u64 address, __u32 bytes)
{
	struct sample *sample = context->sample;
	struct tally tally = {sample};
	bool timeless = false;

	start_sample(NULL, kmem_live_event, sample);
	describe_trigger(ctx, TRIGGER_RAW_TRACEPOINT, &sample->key);
	if (settings.kernel_stacks)
		timeless = take_kernel_stack(ctx, TRIGGER_RAW_TRACEPOINT, context, sample);
	if (settings.user_stacks)
		take_user_stack(ctx, TRIGGER_RAW_TRACEPOINT, sample);
	finish_sample(NULL, sample, timeless && !settings.user_stacks ? 0 : bpf_ktime_get_ns());

	__u32 turn = turn_of(context);

	/* Each table's record is named as of its own times, so no two may share an ID. */
	sample->id = mix(sample->id, (__u64)turn << 32 | context->cpu);
	if (keep_allocation(address, record_id(&tally), bytes, turn))
		count_tally(context, &tally);
	else
		lose_in_half(context->half, kmem_live_event, LOSS_TOO_MANY_ALLOCATIONS, 1, 0);
}

/* Takes a cache or a size. Both tracepoints give the address second. */
static __noinline void note_allocation(struct bpf_raw_tracepoint_args *ctx, __u64 cache,
				       __u64 bytes, __u64 entry_frame)
{
	struct context context = {.entry_frame = entry_frame};
	__u64 address = ctx->args[1];

	if (forget_allocation(address))
		__sync_fetch_and_add(&missed_frees, 1);
	if (address <= HIGHEST_NON_ADDRESS || !is_wanted())
		return;
	if (cache)
		bytes = BPF_CORE_READ((struct kmem_cache *)cache, size);
	if (!claim_context(&context)) {
		lose(kmem_live_event, LOSS_NESTING, 1, 0);
		return;
	}
	count_allocation(ctx, &context, address, bytes);
	release_context(&context);
}

SEC("raw_tp/kmalloc")
int on_kmalloc(struct bpf_raw_tracepoint_args *ctx)
{
	note_allocation(ctx, 0, ctx->args[3], frame_of_entry_point());
	return 0;
}

SEC("raw_tp/kmem_cache_alloc")
int on_cache_alloc(struct bpf_raw_tracepoint_args *ctx)
{
	note_allocation(ctx, ctx->args[2], 0, frame_of_entry_point());
	return 0;
}

/*
 * The kernel skips a program in an interrupt that arrives inside it, and one such softirq can free
 * thousands of objects. So each tracepoint has two programs, of which one still runs then.
 */
#define FREE_PROGRAM(name, tracepoint) \
	SEC("raw_tp/" tracepoint) int name(struct bpf_raw_tracepoint_args *ctx) \
	{ \
		forget_allocation(ctx->args[1]); \
		return 0; \
	}

FREE_PROGRAM(on_kfree, "kfree")
FREE_PROGRAM(on_kfree_too, "kfree")
FREE_PROGRAM(on_cache_free, "kmem_cache_free")
FREE_PROGRAM(on_cache_free_too, "kmem_cache_free")

static __always_inline __u64 argument_at_entry(const struct registers *registers, __u32 number)
{
	const __u32 places[] = {ARCH_FUNCTION_ARGUMENTS};

	return registers->word[places[number]];
}

static long forget_one_of_many(__u32 index, const __u64 *array)
{
	__u64 address;

	if (bpf_probe_read_kernel(&address, sizeof(address), (const __u64 *)*array + index))
		return 1;
	forget_allocation(address);
	return 0;
}

/* kmem_cache_free_bulk(cache, count, array) */
SEC("kprobe")
int on_bulk_free(const struct registers *registers)
{
	__u64 array = argument_at_entry(registers, 2);

	bpf_loop(argument_at_entry(registers, 1), forget_one_of_many, &array, 0);
	return KEEP_FOR_OTHERS;
}

/*
 * kvfree_call_rcu(head, object), which holds what kfree_rcu() gives it for seconds. Before Linux
 * 6.3, the second argument is the head's offset in the object, if there is a head.
 */
SEC("kprobe")
int on_rcu_free(const struct registers *registers)
{
	__u64 head = argument_at_entry(registers, 0), second = argument_at_entry(registers, 1);

	forget_allocation(second <= LARGEST_RCU_HEAD_OFFSET ? head - second : second);
	return KEEP_FOR_OTHERS;
}
