/* The path of a hit that is no span: take its stack, and count it. */
#pragma once

#include "core/count.h"
#include "core/filter.h"
#include "core/sample.h"
#include "stacks/user_copy.h"

struct hit {
	enum trigger trigger;
	__u32 event;
	__u64 weight;
	bool rate_is_bounded;
	__u64 entry_frame; /* frame_of_entry_point(), for a trigger that gives no registers */
	__u64 leaf; /* of a span; or 0 */
	__u64 field_values; /* from fields_accept(); or 0 */
};

/*
 * A hit that is held cannot keep a copy of its stack, so that goes to userspace now, as a span's
 * does. Gives the flag to count the hit with.
 */
static __always_inline __u8 send_copy_ahead(const struct registers *interrupted,
					    struct sample *sample)
{
	sample->key.parts[PART_USER].tag = bpf_get_prandom_u32();
	return send_stack_copy(interrupted, sample, 0, COPY_OF_SPAN) ? SAMPLE_COPIED : 0;
}

static __always_inline void take_and_count(void *ctx, struct hit hit, const struct context *context)
{
	struct sample *sample = context->sample;
	bool is_perf_sample = hit.trigger == TRIGGER_CLOCK || hit.trigger == TRIGGER_COUNTER;
	bool timeless = false;

	if (settings.kernel_stacks)
		timeless = take_kernel_stack(ctx, hit.trigger, context, sample);
	if (settings.user_stacks)
		take_user_stack(ctx, hit.trigger, sample);
	/* Without BTF, only a perf event leads to the user's registers. */
	bool copies = settings.copy_chunks && (is_perf_sample || kernel_has_btf) &&
		      ring_has_room(is_perf_sample);

	if (copies && !(calls_are_chosen() && call_is_undecided()) &&
	    send_stack_copy(is_perf_sample ? ctx : NULL, sample, hit.weight, COPY_OF_HIT))
		return;

	__u64 now =
		timeless && !settings.user_stacks && !settings.timeline ? 0 : bpf_ktime_get_ns();

	finish_sample(NULL, sample, now);
	if (hit.rate_is_bounded)
		separate_by_time(sample, now);

	__u8 flags = 0;

	if (calls_are_chosen() && copies)
		flags = send_copy_ahead(is_perf_sample ? ctx : NULL, sample);
	count_tally(context, &(struct tally){sample, hit.weight, .flags = flags});
}

/* The caller has asked is_wanted(). */
static __always_inline void profile_hit(void *ctx, struct hit hit)
{
	struct context context = {.entry_frame = hit.entry_frame};

	if (!claim_context(&context)) {
		lose_if_kept(hit.event, LOSS_NESTING, 1, hit.weight);
		return;
	}
	start_sample(NULL, hit.event, context.sample);
	if (hit.field_values)
		context.sample->key.field_values = hit.field_values;
	describe_trigger(ctx, hit.trigger, &context.sample->key);
	take_and_count(ctx, hit, &context);
	release_context(&context);
}
