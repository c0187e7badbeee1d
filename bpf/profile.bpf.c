/* Takes and counts stacks: every event kind, and the programs that any run needs. */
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

/* Unlike sched_process_fork, this also fires for the threads of io_uring and vhost. */
SEC("raw_tp/task_newtask")
int on_fork(struct bpf_raw_tracepoint_args *ctx)
{
	struct task_struct *child = (struct task_struct *)ctx->args[0];

	note_fork(BPF_CORE_READ(child, pid));
	note_local_fork(child);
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

SEC("tracepoint")
int on_exec_record(void *ctx)
{
	note_exec();
	return KEEP_FOR_OTHERS;
}

/* The ID that one of the threads of --tid has had since an exec. Userspace clears it. */
volatile __u32 renumbered_tid = 0;

/* Lists the threads of --tid before the run, and looks for them once their IDs are gone. */
SEC("iter/task")
int find_threads(struct bpf_iter__task *ctx)
{
	struct task_struct *task = ctx->task;

	if (!task || task->flags & PF_EXITING)
		return 0;

	__u64 address = (__u64)task;
	__u32 pid = task->tgid, tid = TID_OF(local_ids(task));

	if (is_renumbered_target(task)) {
		renumbered_tid = tid;
	} else if (!running && is_listed(TARGET_TID, tid)) {
		bpf_map_update_elem(&listed_threads, &address, &pid, BPF_ANY);
		listed_threads_sieve |= SIEVE_BIT(pid);
	}
	return 0;
}

/* The kernel takes one step at a time, so it has no cause to skip this program. */
SEC("raw_tp/cpuhp_enter")
int on_hotplug(struct bpf_raw_tracepoint_args *ctx)
{
	struct cpu_state *cpu = state_of_cpu(ctx->args[0]);
	int goal = (int)ctx->args[1], step = (int)ctx->args[2];
	__u64 now = bpf_ktime_get_ns();

	if (!cpu)
		return 0;

	struct cpu_presence *presence = &cpu->presence;

	if (step > goal) {
		__u64 came_up_ns = __sync_lock_test_and_set(&presence->came_up_ns, 0);

		if (came_up_ns && presence->sampled_in != presence->stay + 1)
			__sync_fetch_and_add(&presence->unsampled_ns, now - came_up_ns);
		presence->highest_step = 0;
		__sync_fetch_and_add(&presence->stay, 1);
	} else if (step > presence->highest_step && presence->sampled_in != presence->stay + 1) {
		/* Not otherwise: a driver that adds a step has it run on every CPU that is up. */
		presence->highest_step = step;
		if (!__sync_lock_test_and_set(&presence->came_up_ns, now))
			wake_userspace();
	}
	return 0;
}
