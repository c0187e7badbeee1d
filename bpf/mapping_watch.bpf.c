/*
 * Raises a process's generation before an address in it can come to mean other code, so that
 * stacks from before and after count apart. Names stay right without it, but more are ambiguous.
 */
#include "core/environment.h"
#include "core/generations.h"

#define RAISE_INTERVAL_NS (50ULL * 1000 * 1000)
#define RAISE_BURST 32

/* When each slot will have paid off its raises, at one per interval. */
__u64 paid_until_ns[PROCESS_GENERATIONS];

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

SEC("raw_tp/sched_process_exec")
int on_exec(void *context)
{
	raise_generation(current_slot());
	return 0;
}

/* For the next process to get this pid. */
SEC("raw_tp/sched_process_exit")
int on_exit(void *context)
{
	__u64 ids = bpf_get_current_pid_tgid();

	if (ids >> 32 == (__u32)ids)
		raise_generation(current_slot());
	return 0;
}

/*
 * Loading a library starts with asking for room. No cheap hook says what the room is for, so any
 * request counts, up to a rate that keeps an allocator from splitting every stack.
 */
SEC("raw_tp/vm_unmapped_area")
int on_new_area(void *context)
{
	__u32 slot = current_slot();
	__u64 now = bpf_ktime_get_ns(), paid_until = paid_until_ns[slot];

	if (paid_until > now + RAISE_BURST * RAISE_INTERVAL_NS)
		return 0;
	paid_until_ns[slot] = (paid_until > now ? paid_until : now) + RAISE_INTERVAL_NS;
	raise_generation(slot);
	return 0;
}
