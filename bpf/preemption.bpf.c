/* Finds out whether this kernel lets a raw tracepoint's program be preempted. */
#include "core/environment.h"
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

#define X86_JUMP 0xe9

/*
 * On x86-64, preemption is switched at run time by where one jump leads. The boot options are no
 * guide, since a kernel ignores a mode that it lacks. Never attached: userspace runs it.
 */
SEC("syscall")
int is_switched_off(void *ctx)
{
	char jump_name[] = "__SCT__preempt_schedule", target_name[] = "preempt_schedule_thunk";
	__u64 jump, target;
	struct __attribute__((packed)) {
		__u8 opcode;
		__s32 distance;
	} code;

	if (bpf_kallsyms_lookup_name(jump_name, sizeof(jump_name), 0, &jump) ||
	    bpf_kallsyms_lookup_name(target_name, sizeof(target_name), 0, &target) ||
	    bpf_probe_read_kernel(&code, sizeof(code), (void *)jump))
		return false;
	return code.opcode != X86_JUMP || jump + sizeof(code) + code.distance != target;
}
