/* Programs that only ask the kernel something. user/collect/questions.c loads each by itself. */
#include "core/environment.h"
#include "perf_event.h"
#include "task.h"

/* KSYM_SYMBOL_LEN, rounded up. */
char description[768];

/* Describes an address as "NAME+OFFSET/SIZE". */
SEC("raw_tp")
int describe(const struct bpf_raw_tracepoint_args *context)
{
	static const char format[] = "%pS";
	__u64 address = context->args[0];

	return bpf_snprintf(description, sizeof(description), format, &address, sizeof(address)) <
	       0;
}

bool is_preemptible = false;

/*
 * A kernel that lets a raw tracepoint's program be preempted pins the task to its CPU instead.
 * Nothing else does at the end of a system call.
 */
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
 * guide, since a kernel ignores a mode that it lacks.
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

/* Takes a perf event on a syscalls:* tracepoint. Gives the call's number, which tracefs lacks. */
SEC("raw_tp")
int read_number(struct bpf_raw_tracepoint_args *ctx)
{
	struct task_struct *task = (void *)bpf_get_current_task();
	struct file **files = BPF_CORE_READ(task, files, fdt, fd);
	struct file *file = NULL;
	int number;

	bpf_probe_read_kernel(&file, sizeof(void *), files + ctx->args[0]);

	struct perf_event *event = BPF_CORE_READ(file, private_data);
	struct syscall_metadata *call = BPF_CORE_READ(event, tp_event, data);

	return bpf_core_read(&number, sizeof(number), &call->syscall_nr) ? -1 : number;
}
