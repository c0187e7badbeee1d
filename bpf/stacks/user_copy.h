/* Sends a sample to userspace with the registers and the top of the user stack, for DWARF. */
#pragma once

#include "stacks/user_stack.h"

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
} user_copies SEC(".maps");

/* Userspace checks this against the number that it has read. */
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

/* False if there are no user registers to start from. */
static __noinline bool send_stack_copy(const struct registers *interrupted,
				       const struct sample *sample, __u64 weight)
{
	if (kernel_has_btf && !has_user_side(bpf_get_current_task_btf()))
		return false;

	struct copied_sample *copy = bpf_ringbuf_reserve(
		&user_copies, sizeof(*copy) + (__u64)settings.copy_chunks * COPY_CHUNK, 0);

	if (!copy) {
		lose(sample->key.event, LOSS_STACK_COPIES_FULL, 1, weight);
		return true;
	}
	if (kernel_has_btf) {
		read_user_registers(bpf_get_current_task_btf(), copy->registers);
	} else if (!find_user_registers(interrupted, (struct registers *)copy->registers)) {
		bpf_ringbuf_discard(copy, BPF_RB_NO_WAKEUP);
		return false;
	}
	copy->time_ns = bpf_ktime_get_ns();
	copy->weight = weight;
	copy->key = sample->key;
	bpf_probe_read_kernel(copy->kernel, sizeof(copy->kernel), sample->frames[PART_KERNEL]);
	copy_user_stack(copy);

	bool batch_is_ready =
		bpf_ringbuf_query(&user_copies, BPF_RB_AVAIL_DATA) >= settings.copy_wake_bytes;

	__sync_fetch_and_add(&copies_sent, 1);
	bpf_ringbuf_submit(copy, batch_is_ready ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP);
	return true;
}
