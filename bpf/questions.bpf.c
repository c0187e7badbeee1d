/* Programs that only ask the kernel something. user/collect/questions.c loads each by itself. */
#include "core/environment.h"
#include "perf_event.h"
#include "shared/collector_abi.h"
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

/* Whether it can be attached is the answer. */
SEC("fexit")
int on_function_exit(void *ctx)
{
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

#define MOST_TRACEPOINTS 65536

/* By direction and number: the ID of the call's tracepoint, or 0. tracefs lacks the numbers. */
__u32 syscall_tracepoints[SYSCALL_DIRECTIONS][SYSCALL_NUMBERS];

struct tracepoint_walk {
	struct list_head *first, *next;
};

/* Only the data of a system call's tracepoint leads back to that tracepoint. */
static long note_tracepoint(__u32 step, struct tracepoint_walk *walk)
{
	struct list_head *link = walk->next;
	struct trace_event_call *tracepoint =
		(void *)link - bpf_core_field_offset(struct trace_event_call, list);
	struct syscall_metadata *call = BPF_CORE_READ(tracepoint, data);
	__u32 id = BPF_CORE_READ(tracepoint, event.type);
	bool is_enter = BPF_CORE_READ(call, enter_event) == tracepoint;
	bool is_exit = BPF_CORE_READ(call, exit_event) == tracepoint;
	__u64 number = (__u32)BPF_CORE_READ(call, syscall_nr);

	if ((is_enter || is_exit) && number < SYSCALL_NUMBERS) {
		barrier_var(number);
		syscall_tracepoints[is_exit ? SYSCALL_EXIT : SYSCALL_ENTER]
				   [number % SYSCALL_NUMBERS] = id;
	}
	walk->next = BPF_CORE_READ(link, next);
	return !walk->next || walk->next == walk->first;
}

/* Takes a perf event on any tracepoint, which leads to the kernel's list of them all. */
SEC("raw_tp")
int list_syscalls(struct bpf_raw_tracepoint_args *ctx)
{
	struct task_struct *task = (void *)bpf_get_current_task();
	struct file **files = BPF_CORE_READ(task, files, fdt, fd);
	struct file *file = NULL;

	bpf_probe_read_kernel(&file, sizeof(void *), files + ctx->args[0]);

	struct perf_event *event = BPF_CORE_READ(file, private_data);
	struct list_head *first = (void *)BPF_CORE_READ(event, tp_event) +
				  bpf_core_field_offset(struct trace_event_call, list);
	struct tracepoint_walk walk = {first, first};

	return bpf_loop(MOST_TRACEPOINTS, note_tracepoint, &walk, 0) < 0;
}
