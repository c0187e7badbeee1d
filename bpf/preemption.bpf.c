/* Finds out whether this kernel lets a raw tracepoint's program be preempted. */
#include "environment.h"
#include "task.h"

bool is_preemptible = false;

/* Such a kernel pins the task to its CPU instead. Nothing else does at the end of a system call. */
SEC("raw_tp/sys_exit")
int on_syscall_exit(void *ctx)
{
	struct task_struct *task = (void *)bpf_get_current_task();

	if (bpf_core_field_exists(task->migration_disabled))
		is_preemptible = BPF_CORE_READ(task, migration_disabled);
	return 0;
}
