/* Sends a sample to userspace with the registers and the top of the user stack, for DWARF. */
#pragma once

#include "user_stack.h"

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
} snapshots SEC(".maps");

/* Whole pages, since one absent page fails a read that spans it. Such a page reads as zeroes. */
static __always_inline void copy_user_stack(struct stack_snapshot *snapshot)
{
	__u64 sp = snapshot->registers[REG_SP];
	const char *page = (const char *)(sp - sp % SNAPSHOT_CHUNK);

	snapshot->stack_start = snapshot->stack_end = sp % SNAPSHOT_CHUNK;
	for (__u64 chunk = 0; chunk < settings.snapshot_chunks; chunk++) {
		__u64 at = chunk * SNAPSHOT_CHUNK;

		if (!bpf_probe_read_user(snapshot->stack + at, SNAPSHOT_CHUNK, page + at))
			snapshot->stack_end = at + SNAPSHOT_CHUNK;
	}
}

/* False if there are no user registers to start from. */
static __noinline bool send_snapshot(const struct registers *interrupted,
				     const struct sample *sample, __u64 weight)
{
	if (kernel_has_btf && !has_user_side(bpf_get_current_task_btf()))
		return false;

	struct stack_snapshot *snapshot = bpf_ringbuf_reserve(
		&snapshots, sizeof(*snapshot) + (__u64)settings.snapshot_chunks * SNAPSHOT_CHUNK,
		0);

	if (!snapshot) {
		lose(sample->key.event, LOSS_STACK_COPIES_FULL, 1, weight);
		return true;
	}
	if (kernel_has_btf) {
		read_user_registers(bpf_get_current_task_btf(), snapshot->registers);
	} else if (!find_user_registers(interrupted, (struct registers *)snapshot->registers)) {
		bpf_ringbuf_discard(snapshot, BPF_RB_NO_WAKEUP);
		return false;
	}
	snapshot->time_ns = bpf_ktime_get_ns();
	snapshot->weight = weight;
	snapshot->key = sample->key;
	bpf_probe_read_kernel(snapshot->kernel, sizeof(snapshot->kernel), sample->kernel);
	copy_user_stack(snapshot);

	bool batch_is_ready =
		bpf_ringbuf_query(&snapshots, BPF_RB_AVAIL_DATA) >= settings.snapshot_wake_bytes;

	bpf_ringbuf_submit(snapshot, batch_is_ready ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP);
	return true;
}
