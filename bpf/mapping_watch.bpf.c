/*
 * Watches processes' code for userspace, beside perf's records. It has three jobs:
 * - It reports what perf does not: mremap(), and processes that share memory.
 * - It raises a process's generation before an address in it can come to mean other code, so that
 *   stacks from before and after count apart instead of being ambiguous.
 * - It wakes userspace when there is new code.
 */
#include "core/environment.h"

#include "arch/registers.h"
#include "core/generations.h"
#include "memory.h"
#include "shared/mapping_note.h"
#include "task.h"

#include <linux/sched.h>

#define NS_PER_MS (1000ULL * 1000)
#define RAISE_INTERVAL_NS (50 * NS_PER_MS)
#define RAISE_BURST 32
#define FORK_WAKEUP_INTERVAL_NS (250 * NS_PER_MS)
#define FORK_WAKEUP_BURST 8

struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(__u32));
} notes SEC(".maps");

/* Each entry is the delay in nanoseconds after which userspace should look once more. */
struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 64 * 1024);
} code_wakeups SEC(".maps");

/* Token buckets: they limit how often a process can raise its generation, and forks can wake us. */
__u64 raises_paid_until_ns[PROCESS_GENERATIONS];
__u64 forks_paid_until_ns;

static __always_inline bool take_token(__u64 *paid_until_ns, __u64 interval_ns, __u64 burst)
{
	__u64 now = bpf_ktime_get_ns(), paid_until = *paid_until_ns;

	if (paid_until > now + burst * interval_ns)
		return false;
	*paid_until_ns = (paid_until > now ? paid_until : now) + interval_ns;
	return true;
}

static __always_inline __u32 current_slot(void)
{
	return (bpf_get_current_pid_tgid() >> 32) % PROCESS_GENERATIONS;
}

static __always_inline void raise_generation(__u32 slot)
{
	struct code_generations *all = current_generations();

	if (all)
		__sync_fetch_and_add(&all->process[slot], 1);
}

/* The limit keeps an allocator or a JIT compiler from splitting every stack. */
static __always_inline void raise_generation_sparingly(void)
{
	__u32 slot = current_slot();

	if (take_token(&raises_paid_until_ns[slot], RAISE_INTERVAL_NS, RAISE_BURST))
		raise_generation(slot);
}

static __always_inline void wake_userspace(__u64 delay_ns)
{
	bpf_ringbuf_output(&code_wakeups, &delay_ns, sizeof(delay_ns), 0);
}

SEC("raw_tp/sched_process_exec")
int on_exec(void *context)
{
	raise_generation(current_slot());
	return 0;
}

/* For the next process to get this PID. */
SEC("raw_tp/sched_process_exit")
int on_exit(void *context)
{
	__u64 ids = bpf_get_current_pid_tgid();

	if (ids >> 32 == (__u32)ids)
		raise_generation(current_slot());
	return 0;
}

/* This comes just after perf's record of the fork, which lacks the flags. */
SEC("raw_tp/task_newtask")
int on_new_task(struct bpf_raw_tracepoint_args *context)
{
	__u64 flags = context->args[1];
	__u32 kind = NOTE_SHARED_MEMORY;

	if (flags & CLONE_THREAD)
		return 0;
	if (flags & CLONE_VM)
		bpf_perf_event_output(context, &notes, BPF_F_CURRENT_CPU, &kind, sizeof(kind));
	/* A child's perf map can be found only while it lives. Without BTF, perf wakes us. */
	if (kernel_has_btf &&
	    take_token(&forks_paid_until_ns, FORK_WAKEUP_INTERVAL_NS, FORK_WAKEUP_BURST))
		wake_userspace(2 * FORK_WAKEUP_INTERVAL_NS);
	return 0;
}

/* The 64-bit call with the number of 32-bit mremap() maps nothing, and nor does the reverse. */
static __always_inline bool is_in_mremap(struct task_struct *task)
{
	const struct pt_regs *registers = (const void *)bpf_task_pt_regs(task);
	__u16 call = BPF_CORE_READ(registers, ARCH_SYSCALL_FIELD);

	return call == ARCH_MREMAP || call == ARCH_MREMAP_32_BIT;
}

static __always_inline void note_remapping(void *context, const struct vm_area_struct *area)
{
	const struct inode *inode = BPF_CORE_READ(area, vm_file, f_inode);
	struct mapping_note note = {
		.kind = inode ? NOTE_REMAPPED_FILE : NOTE_REMAPPED_MEMORY,
		.start = BPF_CORE_READ(area, vm_start),
		.end = BPF_CORE_READ(area, vm_end),
		.page_offset = BPF_CORE_READ(area, vm_pgoff),
	};

	if (inode) {
		note.device = BPF_CORE_READ(inode, i_sb, s_dev);
		note.inode = BPF_CORE_READ(inode, i_ino);
	} else if (BPF_CORE_READ(area, vm_ops)) {
		const struct vm_special_mapping *special = BPF_CORE_READ(area, vm_private_data);

		bpf_probe_read_kernel_str(note.name, sizeof(note.name),
					  BPF_CORE_READ(special, name));
	}
	bpf_perf_event_output(context, &notes, BPF_F_CURRENT_CPU, &note, sizeof(note));
}

/*
 * From Linux 6.1, a process's mappings are in a maple tree, and each that is placed or resized is
 * written to it. Hooking mremap() itself would take a kprobe, or slow every system call.
 */
SEC("raw_tp/ma_write")
int on_tree_write(struct bpf_raw_tracepoint_args *context)
{
	const struct ma_state *cursor = (const void *)context->args[1];
	const struct vm_area_struct *area = (const void *)context->args[3];

	if (!area)
		return 0;

	struct task_struct *task = bpf_get_current_task_btf();

	if (BPF_CORE_READ(cursor, tree) != &task->mm->mm_mt ||
	    !(BPF_CORE_READ(area, vm_flags) & VM_EXEC))
		return 0;
	raise_generation_sparingly();
	if (is_in_mremap(task))
		note_remapping(context, area);
	wake_userspace(NS_PER_MS);
	return 0;
}

/* For kernels where that cannot run. Loading a library starts with asking for room. */
SEC("raw_tp/vm_unmapped_area")
int on_new_area(void *context)
{
	raise_generation_sparingly();
	return 0;
}
