/* -e cpu: ticks of the CPU clock. */
#pragma once

#include "core/hit.h"
#include "events/dropped.h"
#include "perf_event.h"

const volatile __u64 clock_period_ns = 0;

/*
 * A timer that fires late, behind a hypervisor or with interrupts off, skips ticks too. Those were
 * never events; the time when it was due tells the two apart, where there is BTF to read it by.
 */
static __noinline void check_clock(void *ctx, __u32 event, bool wanted)
{
	struct sampler_state *sampler = sampler_of(event);
	struct cpu_state *cpu = state_of_cpu(bpf_get_smp_processor_id());
	bool is_idle = !settings.idle && !TID_OF(global_ids(NULL));
	__u64 period = clock_period_ns, due = 0;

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

SEC("perf_event")
int on_clock(void *ctx)
{
	__u32 event = bpf_get_attach_cookie(ctx);
	bool wanted = is_wanted();

	if (wanted)
		profile_hit(ctx, (struct hit){TRIGGER_CLOCK, event, 1, true});
	/* Last, to read the time as close as possible to when the kernel re-arms the timer. */
	check_clock(ctx, event, wanted);
	return 0;
}
