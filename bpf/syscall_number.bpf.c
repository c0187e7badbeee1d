/* Gives the number of the system call behind a syscalls:* tracepoint, which tracefs does not. */
#include "core/environment.h"
#include "perf_event.h"
#include "task.h"

/* Never attached: userspace runs it, with the descriptor of a perf event on that tracepoint. */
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
