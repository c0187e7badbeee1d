/* perf's software and hardware events. */
#pragma once

#include "core/hit.h"
#include "events/dropped.h"

const volatile bool counters_by_frequency = false;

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

SEC("perf_event")
int on_counter(struct perf_context *ctx)
{
	__u32 event = bpf_get_attach_cookie(ctx);
	bool wanted = is_wanted();

	if (wanted)
		profile_hit(ctx, (struct hit){TRIGGER_COUNTER, event, ctx->period,
					      counters_by_frequency});
	if (!counters_by_frequency)
		check_counter(ctx, event, wanted);
	return 0;
}
