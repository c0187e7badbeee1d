/*
 * The kernel drops a perf sample that lands inside another tracing program or a map system call,
 * and counts it nowhere. The gap shows at the next sample on that CPU.
 */
#pragma once

#include "arch/registers.h"
#include "core/during/holding.h"
#include "core/filter.h"

struct sampler_state {
	__u64 expected; /* the next tick's time, or the counter's last value; 0 if not known */
	__u64 stint;
	bool was_idle;
};

/* By event. */
PERCPU_ARRAY(samplers, struct sampler_state, SIZED_BY_USERSPACE);

static __always_inline struct sampler_state *sampler_of(__u32 event)
{
	return bpf_map_lookup_elem(&samplers, &event);
}

/*
 * Identifies the current thread's turn on the CPU: equal values mean that no other thread ran in
 * between. Without BTF they only mean that the thread is the same.
 */
static __always_inline __u64 current_stint(void)
{
	struct task_struct *task = (void *)bpf_get_current_task();
	__u64 switches = 0;

	if (kernel_has_btf)
		switches = BPF_CORE_READ(task, nvcsw) + BPF_CORE_READ(task, nivcsw);
	return switches << 32 | TID_OF(global_ids(NULL));
}

/* Dropped samples are the target's loss only if no context switch fell in the gap. */
static __always_inline void note_dropped(struct sampler_state *sampler, __u32 event, bool wanted,
					 __u64 samples, __u64 weight_of_each)
{
	bool owner_is_known = true;

	if (settings.targets & ~BY(TARGET_CPU) || during_choice) {
		__u64 stint = current_stint();

		owner_is_known = stint == sampler->stint;
		sampler->stint = stint;
	}
	if (!samples || !sampler->expected || !running)
		return;

	struct cpu_state *cpu = state_of_cpu(bpf_get_smp_processor_id());

	if (owner_is_known && wanted)
		lose_if_kept(event, LOSS_DROPPED, samples, samples * weight_of_each);
	else if (!owner_is_known && cpu)
		__sync_fetch_and_add(&cpu->unowned_drops, samples);
}

/* The perf event's count. It restarts after its CPU has been offline, which reveals that. */
static __always_inline __u64 counter_value(void *ctx)
{
	struct bpf_perf_event_value value;

	bpf_perf_prog_read_value(ctx, &value, sizeof(value));
	return value.counter;
}
