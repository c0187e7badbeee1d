/* -e syscall:GLOB: a call from the tracepoint sys_enter to sys_exit. */
#pragma once

#include "events/calls/call.h"
#include "memory.h"

/* A bit for each enum call_list of system calls that is in use. */
const volatile __u32 syscall_lists = 0;

/* By number. */
PLAIN_ARRAY(syscall_sites, struct syscall_sites, SIZED_BY_USERSPACE);

/* One that began before the run has a key of its own, so that the two writers never meet. */
#define EARLY_DEPTH 1

/* Saves the look-ups while there is nothing to find. */
volatile __u32 early_calls = 0;

#define FOR_EACH_SYSCALL_LIST(list) \
	_Pragma("unroll") for (__u32(list) = 0; (list) < SYSCALL_LISTS; \
			       (list)++) if (syscall_lists >> (list)&1)

/* For entries: a call of --during begins before the same call as an event, and ends after it. */
#define FOR_EACH_SYSCALL_LIST_BACKWARDS(list) \
	_Pragma("unroll") for (int(list) = SYSCALL_LISTS - 1; (list) >= 0; \
			       (list)--) if (syscall_lists >> (list)&1)

static __always_inline const struct syscall_sites *sites_of_syscall(__u32 number)
{
	const struct syscall_sites *sites = bpf_map_lookup_elem(&syscall_sites, &number);

	return sites && sites->in_list[0].cookie | sites->in_list[1].cookie ? sites : NULL;
}

static __always_inline void end_early_call(__u32 slot, struct call *call, __u64 now,
					   enum call_ending ending)
{
	/* Whoever closes the span frees the slot. */
	__u64 since = __sync_lock_test_and_set(&call->span.counted_until_ns, 0);

	if (!since)
		return;
	settle_call(call, since, now, ending);
	free_call_slot(slot, call);
	__sync_fetch_and_add(&early_calls, -1);
}

static __always_inline void end_syscall(__u64 task, __u32 list, __u64 ret, enum call_ending ending)
{
	__u32 slot = find_call_slot(call_key(task, list, 0));
	bool is_early = slot == NO_CALL_SLOT && early_calls;

	if (is_early)
		slot = find_call_slot(call_key(task, list, EARLY_DEPTH));

	struct call *call = call_in(slot);

	if (!call)
		return;

	__u64 now = bpf_ktime_get_ns();

	if (reads_fields)
		call->fields.ret = ret;
	if (is_early)
		end_early_call(slot, call, now, ending);
	else
		end_call(slot, call, now, ending);
}

static __always_inline void read_syscall_arguments(struct call *call, __u64 registers)
{
	static const __u8 words[CALL_ARGUMENTS] = {ARCH_SYSCALL_ARGUMENTS};

#pragma unroll
	for (int i = 0; i < CALL_ARGUMENTS; i++)
		call->fields.arguments[i] = kernel_word(PLACE_OF(registers, words[i]));
}

/* Global, so that the verifier follows the rest of an entry only once. */
__noinline __u32 claim_syscall(__u64 cookie)
{
	union call_site site = {cookie};
	__u64 task = bpf_get_current_task();

	end_syscall(task, site.list, 0, CALL_MISSED);

	__u32 slot = claim_call_slot(call_key(task, site.list, 0));
	struct call *call = call_in(slot);

	if (call)
		call->entry = (struct call_point){site, task, .hook = HOOK_SYSCALL};
	else
		lose(site.event, LOSS_TOO_MANY_CALLS, 1, 0);
	return slot;
}

/* What perf's raw_syscalls:* give. A raw tracepoint has the registers and one value instead. */
struct any_syscall_record {
	__u64 common_fields;
	__u64 number;
	__u64 values[CALL_ARGUMENTS];
};

static __always_inline void enter_syscall(void *ctx, struct hit hit, __u64 cookie)
{
	struct call *call = call_in(claim_syscall(cookie));

	if (!call)
		return;
	if (reads_fields && hit.trigger == TRIGGER_TRACEPOINT)
		bpf_probe_read_kernel(call->fields.arguments, sizeof(call->fields.arguments),
				      ((struct any_syscall_record *)ctx)->values);
	else if (reads_fields)
		read_syscall_arguments(call, ((struct bpf_raw_tracepoint_args *)ctx)->args[0]);
	open_call(ctx, hit, call);
}

static __noinline void enter_by_registers(void *ctx, __u64 cookie, __u64 entry_frame)
{
	enter_syscall(ctx, (struct hit){TRIGGER_RAW_TRACEPOINT, .entry_frame = entry_frame},
		      cookie);
}

static __noinline void enter_by_record(void *ctx, __u64 cookie)
{
	enter_syscall(ctx, (struct hit){TRIGGER_TRACEPOINT}, cookie);
}

/* 32-bit calls have numbers of their own. */
static __always_inline const struct syscall_sites *wanted_sites(__u32 number)
{
	const struct syscall_sites *sites = sites_of_syscall(number);

	return sites && is_watched() && !in_32_bit_syscall() ? sites : NULL;
}

static __always_inline void leave_syscall(__u64 ret)
{
	FOR_EACH_SYSCALL_LIST(list)
		end_syscall(bpf_get_current_task(), list, ret, CALL_RETURNED);
}

SEC("raw_tp/sys_enter")
int on_sys_enter(struct bpf_raw_tracepoint_args *ctx)
{
	const struct syscall_sites *sites = wanted_sites(ctx->args[1]);

	FOR_EACH_SYSCALL_LIST_BACKWARDS(list)
		if (sites && sites->in_list[list].cookie)
			enter_by_registers(ctx, sites->in_list[list].cookie,
					   frame_of_entry_point());
	return 0;
}

SEC("raw_tp/sys_exit")
int on_sys_exit(struct bpf_raw_tracepoint_args *ctx)
{
	leave_syscall(ctx->args[1]);
	return 0;
}

/* These two are for kernels that would preempt the two above; see collect/questions.h. */
SEC("tracepoint")
int on_sys_enter_record(struct any_syscall_record *record)
{
	const struct syscall_sites *sites = wanted_sites(record->number);

	FOR_EACH_SYSCALL_LIST_BACKWARDS(list)
		if (sites && sites->in_list[list].cookie)
			enter_by_record(record, sites->in_list[list].cookie);
	return KEEP_FOR_OTHERS;
}

SEC("tracepoint")
int on_sys_exit_record(struct any_syscall_record *record)
{
	leave_syscall(record->values[0]);
	return KEEP_FOR_OTHERS;
}

/* Its stack is taken first, since a visit that is abandoned there must leave no slot behind. */
PLAIN_ARRAY(early_span, struct span, 1);

/* Where a call begins that was under way at the start of the run. */
static __always_inline void open_early_call(struct task_struct *task, union call_site site,
					    const struct span *taken, __u64 switches)
{
	__u64 address = address_as_number(task);

	/* It began within the run; or the walk has started again. */
	if (call_at(address, site.list, 0) || call_at(address, site.list, EARLY_DEPTH))
		return;
	if (!(site.flags & SITE_ONLY_CHOOSES) && !is_in_call(task))
		return;

	__u32 slot = claim_call_slot(call_key(address, site.list, EARLY_DEPTH));
	struct call *call = call_in(slot);

	if (!call) {
		lose(site.event, LOSS_TOO_MANY_CALLS, 1, 0);
		return;
	}
	call->entry = (struct call_point){site, address, .hook = HOOK_SYSCALL};
	bpf_probe_read_kernel(&call->span, sizeof(call->span), taken);
	read_syscall_arguments(call, address_as_number((void *)bpf_task_pt_regs(task)));
	call->judgement = !reads_fields			? CALL_ACCEPTED
			  : site.flags & SITE_HAS_WHERE ? CALL_UNJUDGED
							: CALL_PASSED;
	/* Unless they are strings, which are in another process. */
	if (!site.user_strings)
		call->judgement = judge_at_entry(call);
	if (call->judgement == CALL_REJECTED || has_run_since(task, switches)) {
		free_call_slot(slot, call);
		return;
	}
	__sync_fetch_and_add(&early_calls, 1);
	if (only_chooses(call))
		open_choosing_call(call, unique_thread_id(task), 0);
	else
		open_span(&call->span, 0);
	/* Its return may have come before the span was open. The atomic keeps the two in order. */
	__sync_fetch_and_add(&call->span.counted_until_ns, 0);
	if (has_run_since(task, switches))
		end_early_call(slot, call, 0, CALL_MISSED);
}

/* Not inline: its variables and those of the other steps do not fit on one stack. */
static __noinline bool take_early_stack(struct task_struct *task, __u32 event, struct span *span)
{
	return take_early_span(task, event, span);
}

SEC("iter.s/task")
int find_early_syscalls(struct bpf_iter__task *ctx)
{
	struct task_struct *task = ctx->task;
	__u32 zero = 0;
	struct span *taken = bpf_map_lookup_elem(&early_span, &zero);

	if (!task || !taken || !has_user_side(task) || task->flags & (PF_ANY_WORKER | PF_EXITING) ||
	    ARCH_IN_32_BIT_SYSCALL(task))
		return 0;

	__u64 switches = switch_count(task);
	const struct syscall_sites *sites = sites_of_syscall(
		BPF_CORE_READ((struct pt_regs *)bpf_task_pt_regs(task), ARCH_SYSCALL_FIELD));

	if (!sites || !(task->__state & (TASK_INTERRUPTIBLE | TASK_UNINTERRUPTIBLE)) ||
	    is_on_cpu(task) || !is_target(task))
		return 0;
	if (!take_early_stack(task, sites->in_list[LIST_OF_SYSCALLS].event, taken))
		return STOP_VISITING;
	FOR_EACH_SYSCALL_LIST_BACKWARDS(list)
		if (sites->in_list[list].cookie)
			open_early_call(task, sites->in_list[list], taken, switches);
	return 0;
}
