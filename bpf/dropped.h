/*
 * The kernel drops a perf sample that lands inside another tracing program or a map system call,
 * and counts it nowhere. The gap shows at the next sample on that CPU.
 */
#pragma once

#include "filter.h"
#include "perf_event.h"
#include "registers.h"

struct sampler_state {
	__u64 expected; /* the next tick's time, or the counter's last value; 0 if not known */
	__u64 stint;
	bool was_idle;
};

/* By event. */
struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__type(key, __u32);
	__type(value, struct sampler_state);
} samplers SEC(".maps");

static __always_inline struct sampler_state *sampler_of(__u32 event)
{
	return bpf_map_lookup_elem(&samplers, &event);
}

/* The same at two samples if one thread held the CPU in between; without BTF, at both ends. */
static __always_inline __u64 current_stint(void)
{
	struct task_struct *task = (void *)bpf_get_current_task();
	__u64 switches = 0;

	if (kernel_has_btf)
		switches = BPF_CORE_READ(task, nvcsw) + BPF_CORE_READ(task, nivcsw);
	return switches << 32 | TID_OF(global_ids(NULL));
}

/* Nothing says whose the dropped samples were. Across a context switch they may be anyone's. */
static __always_inline void note_dropped(struct sampler_state *sampler, __u32 event, bool wanted,
					 __u64 samples, __u64 weight_of_each)
{
	bool owner_is_known = true;

	if (settings.targets & ~BY(TARGET_CPU)) {
		__u64 stint = current_stint();

		owner_is_known = stint == sampler->stint;
		sampler->stint = stint;
	}
	if (!samples || !sampler->expected || !running)
		return;

	struct cpu_state *cpu = state_of_cpu(bpf_get_smp_processor_id());

	if (owner_is_known && wanted)
		lose(event, LOSS_DROPPED, samples, samples * weight_of_each);
	else if (!owner_is_known && cpu)
		__sync_fetch_and_add(&cpu->unowned_drops, samples);
}

/* The event's own count starts again when its CPU has been offline, and tells us so. */
static __always_inline __u64 counter_value(void *ctx)
{
	struct bpf_perf_event_value value;

	bpf_perf_prog_read_value(ctx, &value, sizeof(value));
	return value.counter;
}

/*
 * A timer that fires late, behind a hypervisor or with interrupts off, skips ticks too. Those were
 * never events; the time when it was due tells the two apart, where there is BTF to read it by.
 */
static __noinline void check_clock(void *ctx, __u32 event, bool wanted)
{
	struct sampler_state *sampler = sampler_of(event);
	struct cpu_state *cpu = state_of_cpu(bpf_get_smp_processor_id());
	bool is_idle = !settings.idle && !TID_OF(global_ids(NULL));
	__u64 period = settings.clock_period_ns, due = 0;

	if (!sampler || !cpu || !period)
		return;
	if (kernel_has_btf)
		due = BPF_CORE_READ((struct bpf_perf_event_data_kern *)ctx, event,
				    hw.hrtimer._softexpires);

	__u64 ran_for = counter_value(ctx), now = bpf_ktime_get_ns();

	if (!due || due > now)
		due = now;

	__u64 late = (now - due) / period;
	__u64 gap = due > sampler->expected ? due - sampler->expected : 0;

	/* A tickless idle CPU gets throttled, and the timer starts again out of step. */
	bool was_throttled_in_idle = sampler->was_idle && gap % period;

	if (gap >= ran_for || was_throttled_in_idle)
		gap = 0;
	note_dropped(sampler, event, wanted, (gap + period / 2) / period, 1);
	sampler->expected = due + (late + 1) * period;
	sampler->was_idle = is_idle;
	if (late && wanted && !is_idle)
		__sync_fetch_and_add(&cpu->late_ticks, late);
}

static __noinline void check_counter(struct perf_context *ctx, __u32 event, bool wanted)
{
	struct sampler_state *sampler = sampler_of(event);
	__u64 value = counter_value(ctx), period = ctx->period;

	if (!sampler || !period)
		return;

	__u64 periods = value > sampler->expected ? (value - sampler->expected) / period : 0;

	note_dropped(sampler, event, wanted, periods > 1 ? periods - 1 : 0, period);
	sampler->expected = value;
}
