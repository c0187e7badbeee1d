/* Sends a sample to userspace with the registers and the top of the user stack, for DWARF. */
#pragma once

#include "stacks/user_stack.h"

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
} user_copies SEC(".maps");

/* A probe can fire inside the ring's own lock, as lock-wait's does when that is contended. */
PERCPU_ARRAY(ring_guards, __u64, 1);

/* Of hits. Userspace checks this against the number that it has read. */
volatile __u64 copies_sent = 0;

/* Whole pages, since one absent page fails a read that spans it. Such a page reads as zeroes. */
static __always_inline void copy_user_stack(struct copied_sample *copy)
{
	__u64 sp = copy->registers[REG_SP];
	const char *page = (const char *)(sp - sp % COPY_CHUNK);

	copy->stack_start = copy->stack_end = sp % COPY_CHUNK;
	for (__u64 chunk = 0; chunk < settings.copy_chunks; chunk++) {
		__u64 at = chunk * COPY_CHUNK;

		if (!bpf_probe_read_user(copy->stack + at, COPY_CHUNK, page + at))
			copy->stack_end = at + COPY_CHUNK;
	}
}

static __always_inline __u64 copy_size(void)
{
	return sizeof(struct copied_sample) + (__u64)settings.copy_chunks * COPY_CHUNK;
}

/* What can come at any rate may fill only half of the ring. */
static __always_inline bool ring_has_room(bool is_rare)
{
	__u64 size = bpf_ringbuf_query(&user_copies, BPF_RB_RING_SIZE);

	return bpf_ringbuf_query(&user_copies, BPF_RB_AVAIL_DATA) + 2 * copy_size() <=
	       (is_rare ? size : size / 2);
}

static __always_inline __u64 copy_wake_flag(void)
{
	return bpf_ringbuf_query(&user_copies, BPF_RB_AVAIL_DATA) >= settings.copy_wake_bytes
		       ? BPF_RB_FORCE_WAKEUP
		       : BPF_RB_NO_WAKEUP;
}

/* NULL if this CPU is at the ring's lock already. Otherwise the caller clears the flag after. */
static __always_inline __u64 *enter_ring(void)
{
	__u32 zero = 0;
	__u64 *is_in_ring = bpf_map_lookup_elem(&ring_guards, &zero);

	return is_in_ring && !__sync_lock_test_and_set(is_in_ring, 1) ? is_in_ring : NULL;
}

static __always_inline struct copied_sample *reserve_copy(void)
{
	__u64 *is_in_ring = enter_ring();

	if (!is_in_ring)
		return NULL;

	struct copied_sample *copy = bpf_ringbuf_reserve(&user_copies, copy_size(), 0);

	*is_in_ring = 0;
	return copy;
}

static __always_inline bool output_copy(struct copied_sample *copy)
{
	__u64 *is_in_ring = enter_ring();

	if (!is_in_ring)
		return false;

	long error = bpf_ringbuf_output(&user_copies, copy, copy_size(), copy_wake_flag());

	*is_in_ring = 0;
	return !error;
}

static __always_inline void describe_copy(struct copied_sample *copy, const struct sample *sample,
					  __u64 weight, enum copy_kind kind)
{
	copy->time_ns = bpf_ktime_get_ns();
	copy->weight = weight;
	copy->taken_ns = sample->taken_ns[PART_USER];
	copy->kind = kind;
	copy->key = sample->key;
	bpf_probe_read_kernel(copy->user, sizeof(copy->user), sample->frames[PART_USER]);
}

/* Of the current thread. False if the ring is full, or there are no user registers to start from.
 */
static __noinline bool send_stack_copy(const struct registers *interrupted,
				       const struct sample *sample, __u64 weight,
				       enum copy_kind kind)
{
	if (kernel_has_btf && !has_user_side(bpf_get_current_task_btf()))
		return false;

	struct copied_sample *copy = reserve_copy();

	if (!copy)
		return false;
	if (kernel_has_btf) {
		read_user_registers(bpf_get_current_task_btf(), copy->registers);
	} else if (!find_user_registers(interrupted, (struct registers *)copy->registers)) {
		bpf_ringbuf_discard(copy, BPF_RB_NO_WAKEUP);
		return false;
	}
	describe_copy(copy, sample, weight, kind);
	bpf_probe_read_kernel(copy->kernel, sizeof(copy->kernel), sample->frames[PART_KERNEL]);
	copy_user_stack(copy);
	if (probes_user_returns && kernel_has_btf)
		restore_returns_in_copy(copy, (void *)bpf_get_current_task());
	if (kind == COPY_OF_HIT)
		__sync_fetch_and_add(&copies_sent, 1);
	bpf_ringbuf_submit(copy, copy_wake_flag());
	return true;
}
