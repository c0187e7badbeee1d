/*
 * One call, whatever its hook: a span from its entry to its return. The steps are global functions,
 * which the verifier reads once each. Linux 6.1 allows a chain of only 8, dead code included.
 */
#pragma once

#include "events/calls/slots.h"

#define NS_PER_US 1000

const volatile __u64 min_call_ns = 0;

enum call_ending {
	CALL_RETURNED,
	CALL_CUT_OFF, /* it ends now, with its thread */
	CALL_MISSED, /* it has ended, and nobody knows when */
};

static __always_inline bool only_chooses(const struct call *call)
{
	return during_choice && call->entry.site.flags & SITE_ONLY_CHOOSES;
}

/* BPF cannot wait for a page. By the time of its return, the call will have brought it in. */
static __always_inline bool strings_are_in_memory(const struct call *call)
{
	char first;

#pragma unroll
	for (int i = 0; i < CALL_ARGUMENTS; i++)
		if (call->entry.site.user_strings >> i & 1 && call->fields.arguments[i] &&
		    bpf_probe_read_user(&first, 1, (void *)call->fields.arguments[i]))
			return false;
	return true;
}

/* What the arguments point to can be gone at the return, so they are read now if that will do. */
__noinline int judge_at_entry(struct call *call)
{
	if (!reads_fields || !call)
		return CALL_ACCEPTED;

	__u8 flags = call->entry.site.flags;

	if (flags & (SITE_WHERE_READS_DURATION | SITE_WHERE_READS_RET))
		return CALL_UNJUDGED;
	if (!(flags & SITE_HAS_WHERE) && flags & SITE_VALUES_ARE_LATE)
		return CALL_PASSED;
	if (!strings_are_in_memory(call))
		return flags & SITE_HAS_WHERE ? CALL_UNJUDGED : CALL_PASSED;
	call->verdict = (struct field_verdict){};
	call->fields.ret = call->fields.duration_us = 0;
	if (!fields_accept(&call->fields, call->entry.site.event, &call->verdict))
		return CALL_REJECTED;
	return flags & SITE_VALUES_ARE_LATE ? CALL_PASSED : CALL_ACCEPTED;
}

__noinline bool judge_fields_of_call(struct call *call, __u64 now, bool has_returned,
				     struct field_verdict *verdict)
{
	if (!reads_fields || !call || !verdict)
		return true;

	union call_site site = call->entry.site;

	if (call->judgement == CALL_ACCEPTED) {
		*verdict = call->verdict;
		return true;
	}
	if (!has_returned && call->judgement == CALL_PASSED)
		return true;
	/* Another thread cannot read this one's strings. */
	if (call->judgement == CALL_REJECTED ||
	    (!has_returned && (site.flags & SITE_WHERE_READS_RET || site.user_strings)))
		return false;
	call->fields.duration_us = (span_length(&call->span, now) + NS_PER_US / 2) / NS_PER_US;
	if (!fields_accept(&call->fields, site.event, verdict))
		return false;
	if (!has_returned && site.flags & SITE_VALUES_ARE_LATE)
		*verdict = (struct field_verdict){};
	return true;
}

/* The verdict of --slower and --where, at the return or so far. It fills in `verdict`. */
static __always_inline bool judge_call(struct call *call, __u64 now, bool has_returned,
				       struct field_verdict *verdict)
{
	return now - call->span.began_ns >= (only_chooses(call) ? during_slower_ns : min_call_ns) &&
	       (!reads_fields || judge_fields_of_call(call, now, has_returned, verdict));
}

static __always_inline void take_call_stack(void *ctx, struct hit hit, struct sample *sample,
					    const struct context *context)
{
	start_sample(NULL, hit.event, sample);
	describe_trigger(ctx, hit.trigger, &sample->key);
	if (hit.leaf) {
		sample->key.caller = hit.leaf;
		sample->key.parts[PART_KERNEL].flags |= PART_UNDER_FENTRY;
	}
	if (settings.kernel_stacks)
		take_kernel_stack(ctx, hit.trigger, context, sample);
	if (settings.user_stacks && (!kernel_has_btf || has_user_side(bpf_get_current_task_btf())))
		take_user_stack(ctx, hit.trigger, sample);
}

/* A call of --during takes no stack. Even one that is rejected is timed, for the accounts. */
static __always_inline void open_choosing_call(struct call *call, __u32 thread, __u64 began_ns)
{
	__u32 list = call->entry.site.list;

	call->span.sample.key = (struct sample_key){.event = call->entry.site.event};
	call->during = (struct during_call){
		began_ns, call->entry.registers,
		call->entry.hook == HOOK_UPROBE ? call->entry.position : 0, thread};
	call->during.is_nested = list >= SYSCALL_LISTS && call_at(call->entry.task, list, 1);
	during_begin(&call->during, call->judgement == CALL_REJECTED   ? EARLY_REJECTED
				    : call->judgement == CALL_UNJUDGED ? EARLY_UNKNOWN
								       : EARLY_PASSED);
	open_span(&call->span, began_ns);
}

/* Where every call begins that is seen to. Its `entry` and its arguments are filled in. */
static __always_inline void open_call(void *ctx, struct hit hit, struct call *call)
{
	struct context context = {.entry_frame = hit.entry_frame};
	struct span *span = &call->span;

	hit.event = call->entry.site.event;
	if (!only_chooses(call) && !is_in_call(NULL))
		return;
	call->judgement = reads_fields ? judge_at_entry(call) : CALL_ACCEPTED;
	if (only_chooses(call)) {
		open_choosing_call(call, unique_thread_id(NULL), bpf_ktime_get_ns());
		return;
	}
	if (reads_fields && call->judgement == CALL_REJECTED)
		return;
	if (!claim_context(&context)) {
		lose(hit.event, LOSS_NESTING, 1, 0);
		return;
	}
	take_call_stack(ctx, hit, &span->sample, &context);

	/* After the stack is taken, whose cost is no part of the call. */
	__u64 now = bpf_ktime_get_ns();

	finish_sample(NULL, &span->sample, now);
	if (settings.copy_chunks && kernel_has_btf)
		expect_copy(span, bpf_get_current_task_btf());
	open_span(span, now);
	release_context(&context);
}

/* The stretch of a call that is being counted. */
struct call_stretch {
	struct field_verdict verdict;
	__u64 weight_ns;
	__u64 length_ns; /* of the whole call, if it is a hit now; else 0 */
	__u32 cpu;
	__u16 leaf; /* SAMPLE_STILL_OPEN, SAMPLE_CUT_OFF or 0 */
	__u8 half, flags, site_flags;
};

static __always_inline struct tally tally_of_call(const struct call_stretch *stretch,
						  const struct sample *sample)
{
	bool is_weighed = reads_fields && stretch->site_flags & SITE_IS_WEIGHED;

	return (struct tally){sample, is_weighed ? stretch->verdict.weight : stretch->weight_ns,
			      is_weighed ? 0 : stretch->length_ns,
			      .is_unfinished = !stretch->length_ns, .flags = stretch->flags};
}

__noinline int store_call(const struct call_stretch *stretch, const struct sample *sample)
{
	if (!stretch || !sample)
		return 0;

	struct tally tally = tally_of_call(stretch, sample);

	store_tally(stretch->cpu, stretch->half, &tally);
	return 0;
}

static __always_inline void count_call(const struct context *context, struct call_stretch *stretch,
				       struct sample *sample)
{
	set_field_values(sample, stretch->verdict.values);
	if (stretch->leaf) {
		sample->key.flags |= stretch->leaf;
		sample->id = mix(sample->id, stretch->leaf);
	}
	if (calls_are_chosen()) {
		struct tally tally = tally_of_call(stretch, sample);

		if (hold_hit(sample, NULL, tally.weight, tally.length_ns, tally.flags))
			return;
	}
	stretch->cpu = context->cpu;
	stretch->half = context->half;
	context->counters->seen++;
	store_call(stretch, sample);
}

/*
 * The caller's user stack is as it was at the entry, so DWARF gets its copy only now that the call
 * is known to be kept. Gives the flag to count the call with.
 */
__noinline int copy_at_return(struct call *call, __u64 length_ns)
{
	if (!settings.copy_chunks || !kernel_has_btf || !call)
		return 0;

	struct sample *sample = &call->span.sample;
	__u64 user = address_as_number((void *)bpf_task_pt_regs(bpf_get_current_task_btf()));

	/* An exec or a return from a signal has left another stack. */
	if (call->entry.hook != HOOK_UPROBE &&
	    kernel_word(PLACE_OF(user, REG_IP)) != sample->frames[PART_USER][0])
		return 0;
	if (!claim_copy(&call->span.copy, sample, length_ns, false))
		return 0;
	if (call->entry.hook == HOOK_UPROBE)
		sample->key.parts[PART_USER].flags |= PART_HAS_RETURNED;
	send_span_copy(&call->span);
	return SAMPLE_COPIED;
}

/* For a call whose end nobody saw. Whoever has swapped `counted_until_ns` for 0 passes what it was.
 */
__noinline int miss_call(struct call *call, __u64 since)
{
	if (!call || !since || !running)
		return 0;
	if (only_chooses(call))
		return during_end(&call->during, 0, false);
	lose(call->entry.site.event, LOSS_MISSED_RETURN, 1, 0);
	return 0;
}

/* The same for every other call. */
__noinline int close_call(struct call *call, __u64 since, __u64 now, __u32 ending)
{
	if (!call || !since || !running)
		return 0;

	union call_site site = call->entry.site;
	struct call_stretch stretch = {.site_flags = site.flags};
	struct context context;

	/* Another CPU has just counted the call so far. It is still a hit. */
	if (since > now)
		now = since;

	bool is_kept = judge_call(call, now, ending == CALL_RETURNED, &stretch.verdict);

	if (only_chooses(call))
		return during_end(&call->during, now, is_kept);
	if (!is_kept)
		return 0;
	stretch.weight_ns = now - since;
	stretch.length_ns = span_length(&call->span, now);
	if (ending == CALL_CUT_OFF)
		stretch.leaf = SAMPLE_CUT_OFF;
	else if (settings.copy_chunks)
		stretch.flags = copy_at_return(call, stretch.length_ns);
	if (!claim_context(&context)) {
		lose(site.event, LOSS_NESTING, 1, site.flags & SITE_IS_WEIGHED ? 0 : now - since);
		return 0;
	}
	if (ending == CALL_CUT_OFF)
		context.counters->calls_cut_off++;
	count_call(&context, &stretch, &call->span.sample);
	release_context(&context);
	return 0;
}

/* `ending` is a constant, so that a program has the code of only those that it meets. */
static __always_inline void settle_call(struct call *call, __u64 since, __u64 now,
					enum call_ending ending)
{
	if (ending == CALL_MISSED)
		miss_call(call, since);
	else
		close_call(call, since, now, ending);
}

/* In the call's own thread, or once that is gone. */
static __always_inline void end_call(__u32 slot, struct call *call, __u64 now,
				     enum call_ending ending)
{
	settle_call(call, __sync_lock_test_and_set(&call->span.counted_until_ns, 0), now, ending);
	free_call_slot(slot, call);
}

/*
 * Counts an open call up to now, from any CPU, so that it shows in each window that it fills. It is
 * a hit only in the window in which it ends, or in which the run does.
 */
__noinline int count_open_call(struct call *call, __u64 since)
{
	if (!call)
		return 0;

	struct span *span = &call->span;
	__u64 now = bpf_ktime_get_ns();
	struct call_stretch stretch = {.weight_ns = now - since,
				       .length_ns = run_is_ending ? span_length(span, now) : 0,
				       .leaf = SAMPLE_STILL_OPEN,
				       .site_flags = call->entry.site.flags};
	bool is_kept = since < now && judge_call(call, now, false, &stretch.verdict);
	struct context context;

	/* What --during has kept cannot be taken back, so a --where that may yet fail must wait. */
	if (only_chooses(call))
		return during_goes_on(&call->during, now,
				      is_kept &&
					      (run_is_ending || call->judgement != CALL_UNJUDGED));
	/* A field's weight cannot be shared out among windows. */
	if (!is_kept || !is_in_kept_call(&span->sample) ||
	    (stretch.site_flags & SITE_IS_WEIGHED && !stretch.length_ns) ||
	    !claim_context(&context))
		return 0;
	if (settings.copy_chunks && span->copy.state == COPY_SENT)
		stretch.flags = SAMPLE_COPIED;
	/* The copy is whole if the swap shows that the call has not ended since. */
	bpf_probe_read_kernel(context.sample, sizeof(*context.sample), &span->sample);
	if (__sync_val_compare_and_swap(&span->counted_until_ns, since,
					stretch.length_ns ? 0 : now) == since) {
		context.counters->calls_still_open += !!stretch.length_ns;
		count_call(&context, &stretch, context.sample);
	}
	release_context(&context);
	return 0;
}
