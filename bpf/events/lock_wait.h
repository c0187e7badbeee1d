/*
 * -e lock-wait: a span from when a thread finds a kernel lock contended until it has it. These
 * programs run inside the kernel's locking code, so they take no lock and allocate nothing.
 */
#pragma once

#include "core/span.h"
#include "events/locks/identity.h"
#include "events/locks/slots.h"

const volatile __u32 lock_wait_event = 0;
const volatile __u64 min_lock_wait_ns = 0;

static __always_inline __u64 switches_of(__u64 task)
{
	struct task_struct *thread = (struct task_struct *)task;

	return BPF_CORE_READ(thread, nvcsw) + BPF_CORE_READ(thread, nivcsw);
}

/*
 * The kernel skips on_lock_end, and counts a miss, in an interrupt that arrives inside it. That
 * wait stays open. But a thread that spins keeps its CPU, so one that has left it waits no more.
 */
static __always_inline bool end_was_missed(const struct lock_wait *wait)
{
	return wait->spinner && switches_of(wait->spinner) != wait->switches;
}

/* Whoever closes the span frees the slot. */
static __always_inline void discard_lock_wait(__u32 slot, struct lock_wait *wait, __u64 since)
{
	if (since && __sync_val_compare_and_swap(&wait->span.counted_until_ns, since, 0) == since)
		free_lock_slot(slot);
}

/* Whether this is part of a wait that has begun. Global, to keep its stack and branches apart. */
__noinline bool continues_lock_wait(__u64 lock, __u32 flags)
{
	if (!kernel_has_btf)
		return false;

	__u32 slot = find_lock_slot(lock);
	struct lock_wait *wait = lock_wait_in(slot);
	__u64 outer = lock_around(lock, flags);

	/* Only a mutex begins again, each time that it changes between spinning and sleeping. */
	if (wait && flags & LOCK_IS_MUTEX)
		return true;
	if (wait)
		discard_lock_wait(slot, wait, wait->span.counted_until_ns);
	return outer != lock && find_lock_slot(outer) != NO_SLOT;
}

static __noinline void begin_lock_wait(struct bpf_raw_tracepoint_args *ctx, __u64 entry_frame)
{
	__u64 lock = ctx->args[0];
	__u32 flags = ctx->args[1];

	if (continues_lock_wait(lock, flags))
		return;

	__u64 now = bpf_ktime_get_ns();
	__u32 slot = claim_lock_slot(lock);
	struct lock_wait *wait = lock_wait_in(slot);

	if (!wait) {
		/* A mutex has begun by spinning before it sleeps. */
		if (flags != LOCK_IS_MUTEX)
			lose_if_kept(lock_wait_event, LOSS_TOO_MANY_WAITS, 1, 0);
		return;
	}
	wait->spinner =
		(flags & (LOCK_SPINS | LOCK_IS_MUTEX)) == LOCK_SPINS ? bpf_get_current_task() : 0;
	if (wait->spinner)
		wait->switches = switches_of(wait->spinner);
	begin_span(ctx,
		   (struct hit){TRIGGER_RAW_TRACEPOINT, lock_wait_event, .entry_frame = entry_frame,
				.leaf = identify_lock(lock, flags)},
		   bpf_get_current_task_btf(), &wait->span, now);
}

SEC("raw_tp/contention_begin")
int on_lock_begin(struct bpf_raw_tracepoint_args *ctx)
{
	if (is_wanted())
		begin_lock_wait(ctx, frame_of_entry_point());
	return 0;
}

SEC("raw_tp/contention_end")
int on_lock_end(struct bpf_raw_tracepoint_args *ctx)
{
	__u32 slot = find_lock_slot(ctx->args[0]);
	struct lock_wait *wait = lock_wait_in(slot);

	if (!wait || !running)
		return 0;
	if (end_was_missed(wait)) {
		discard_lock_wait(slot, wait, wait->span.counted_until_ns);
		return 0;
	}
	end_span(&wait->span, bpf_ktime_get_ns(), min_lock_wait_ns);
	free_lock_slot(slot);
	return 0;
}

static long count_lock_wait(__u32 slot, void *unused)
{
	struct lock_wait *wait = lock_wait_in(slot);
	__u64 since = wait ? __sync_fetch_and_add(&wait->span.counted_until_ns, 0) : 0;

	if (since && end_was_missed(wait))
		discard_lock_wait(slot, wait, since);
	else if (since)
		count_span_so_far(&wait->span, min_lock_wait_ns);
	return 0;
}

/* Never attached: userspace runs it. */
SEC("raw_tp")
int count_lock_waits(void *ctx)
{
	bpf_loop(lock_set_count * LOCK_SLOTS_PER_SET, count_lock_wait, NULL, 0);
	return 0;
}
