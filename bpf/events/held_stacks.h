/* Tells userspace which moments it must remember the code of, for the stacks that spans hold. */
#pragma once

#include "events/calls/nesting.h"
#include "events/locks/slots.h"
#include "events/off_cpu.h"

/* A span that is closed counts too, since it may be on its way to a table. */
static __always_inline void report_span(struct seq_file *out, const struct span *span)
{
	if (!span)
		return;
	FOR_EACH_PART(part) {
		const struct part_key *key = &span->sample.key.parts[part];
		struct held_stack held = {span->sample.taken_ns[part], key->pid, PART_IS_USER(part),
					  key->tag};

		if (takes_part(part) && key->depth)
			bpf_seq_write(out, &held, sizeof(held));
	}
}

/* Those of the threads that share its set too, which does no harm. */
static __always_inline void report_lock_waits(struct seq_file *out, __u32 tid)
{
	__u32 number = tid % lock_set_count;
	struct slot_set *set = bpf_map_lookup_elem(&lock_sets, &number);

	for (__u32 i = 0; set && i < LOCK_SLOTS_PER_SET; i++) {
		struct lock_wait *wait =
			set->keys[i] ? lock_wait_in(number * LOCK_SLOTS_PER_SET + i) : NULL;

		if (wait)
			report_span(out, &wait->span);
	}
}

struct held_calls {
	struct seq_file *out;
	__u64 task;
	__u32 list;
};

static long report_call(__u32 depth, struct held_calls *held)
{
	struct call *call = call_at(held->task, held->list, depth);

	if (call)
		report_span(held->out, &call->span);
	/* A system call that began before the run is at depth 1, with none above it. */
	return !call && depth;
}

static long report_call_list(__u32 list, struct held_calls *held)
{
	held->list = list;
	bpf_loop(DEEPEST_CALL, report_call, held, 0);
	return 0;
}

SEC("iter/task")
int list_held_stacks(struct bpf_iter__task *ctx)
{
	struct task_struct *task = ctx->task;

	if (!task)
		return 0;
	if (lock_set_count)
		report_lock_waits(ctx->meta->seq, task->pid);
	if (call_set_mask)
		bpf_loop(call_list_count, report_call_list,
			 &(struct held_calls){ctx->meta->seq, address_as_number(task)}, 0);
	/* Without off-cpu, its maps do not exist. */
	if (!sleep_states)
		return 0;
	report_span(ctx->meta->seq, sleep_of(task));
	report_span(ctx->meta->seq, waking_of(task));
	return 0;
}
