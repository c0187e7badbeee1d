/* Tells userspace which moments it must remember the code of, for the stacks that spans hold. */
#pragma once

#include "events/off_cpu.h"

/* A span that is closed counts too, since it may be on its way to a table. */
static __always_inline void report_span(struct seq_file *out, const struct span *span)
{
	if (!span)
		return;
	FOR_EACH_PART(part) {
		const struct part_key *key = &span->sample.key.parts[part];
		struct held_stack held = {span->sample.taken_ns[part], key->pid,
					  PART_IS_USER(part)};

		if (takes_part(part) && key->depth)
			bpf_seq_write(out, &held, sizeof(held));
	}
}

SEC("iter/task")
int list_held_stacks(struct bpf_iter__task *ctx)
{
	struct task_struct *task = ctx->task;

	if (!task)
		return 0;
	report_span(ctx->meta->seq, sleep_of(task));
	report_span(ctx->meta->seq, waking_of(task));
	return 0;
}
