/* The object that takes and counts stacks: every event kind, and the programs that any run needs.
 */
#include "core/hit.h"

/* Includes each file in events/. */
#include "event_kinds.inc"

/* Never attached: userspace runs it. */
SEC("raw_tp")
int prove_unwinder(void *ctx)
{
	return prove_on_this_stack(ctx, frame_of_entry_point());
}

SEC("raw_tp/module_load")
int on_module_load(void *ctx)
{
	forget_rules_outside_core();
	return 0;
}

SEC("raw_tp/module_free")
int on_module_free(void *ctx)
{
	forget_rules_outside_core();
	return 0;
}

SEC("raw_tp/sched_process_fork")
int on_fork(struct bpf_raw_tracepoint_args *ctx)
{
	struct task_struct *child = (struct task_struct *)ctx->args[1];

	note_fork(BPF_CORE_READ(child, pid));
	return 0;
}

SEC("tracepoint")
int on_fork_record(const char *record)
{
	__u32 child = 0;

	bpf_probe_read_kernel(&child, sizeof(child), record + settings.child_pid_offset);
	note_fork(child);
	return KEEP_FOR_OTHERS;
}

/* Marks the threads of --pid and of its present descendants. Each fork then hands that on. */
SEC("iter/task")
int find_descendants(struct bpf_iter__task *ctx)
{
	struct task_struct *task = ctx->task;

	if (task && descends_from_target(task))
		set_descendant(task->pid, true);
	return 0;
}

SEC("raw_tp/sched_process_exec")
int on_exec(void *ctx)
{
	note_exec();
	return 0;
}

SEC("raw_tp/cpuhp_enter")
int on_hotplug(struct bpf_raw_tracepoint_args *ctx)
{
	struct cpu_state *cpu = state_of_cpu(ctx->args[0]);
	bool is_coming_up = (int)ctx->args[1] > (int)ctx->args[2];

	if (cpu && is_coming_up && !__sync_lock_test_and_set(&cpu->came_up_ns, bpf_ktime_get_ns()))
		wake_userspace();
	return 0;
}
