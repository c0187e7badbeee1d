/* The calls that do not return: those that go on, and those whose thread or frame is gone. */
#pragma once

#include "events/calls/nesting.h"
#include "events/syscall.h"

#define SURELY_ENTERED_NS 100000000
#define UNREADABLE_POINTER 1
/*
 * SIGQUIT to SIGKILL, SIGSEGV, SIGXCPU, SIGXFSZ and SIGSYS. The kernel turns the other fatal
 * signals into SIGKILL, and sends that when another thread exits the process or calls exec.
 */
#define FATAL_SIGNALS (0x7fU << 3 | 1U << 11 | 1U << 24 | 1U << 25 | 1U << 31)

/* False where kprobe.multi goes through the function graph tracer. */
const volatile bool multi_uses_rethooks = false;

/* A return probe that is out of instances is silent, but then the thread has none under way. */
static __always_inline bool kernel_awaits_return(const struct call_point *entry)
{
	struct task_struct *task = (struct task_struct *)entry->task;

	if (!kernel_has_btf || (entry->hook == HOOK_KPROBE_MULTI && !multi_uses_rethooks))
		return true;
	return (bpf_core_field_exists(task->rethooks) && BPF_CORE_READ(task, rethooks.first)) ||
	       (bpf_core_field_exists(task->kretprobe_instances) &&
		BPF_CORE_READ(task, kretprobe_instances.first));
}

/* Works from any thread. */
__noinline bool return_was_missed(const struct call_point *entry)
{
	if (!entry || entry->hook <= HOOK_FENTRY)
		return false;
	if (entry->hook != HOOK_UPROBE)
		return !kernel_awaits_return(entry);
	return stack_is_above(entry->registers, entry->position);
}

static __always_inline struct call *innermost_call(__u64 task, __u32 list)
{
	__u32 open = count_open_calls_of(task, list);

	return open ? call_at(task, list, open - 1) : NULL;
}

struct thread_list {
	__u64 task;
	__u32 list;
};

/* The verifier must see that a callback gives 0 or 1, and knows nothing of a global's result. */
static __always_inline long go_on_if(__u32 condition)
{
	barrier_var(condition);
	return ~condition & 1;
}

/* A user function may have been left by a longjmp long ago, so its end is never known. */
static long cut_off_call(__u32 unused, struct thread_list *of)
{
	struct call *call = innermost_call(of->task, of->list);

	if (call && call->entry.hook != HOOK_UPROBE && !return_was_missed(&call->entry))
		return go_on_if(pop_call(of->task, of->list, bpf_ktime_get_ns(), CALL_CUT_OFF));
	return go_on_if(pop_missed_call(of->task, of->list));
}

static long drop_call(__u32 unused, struct thread_list *of)
{
	return go_on_if(pop_missed_call(of->task, of->list));
}

static long drop_user_call(__u32 unused, struct thread_list *of)
{
	struct call *call = innermost_call(of->task, of->list);

	return go_on_if(call && call->entry.hook == HOOK_UPROBE &&
			pop_missed_call(of->task, of->list));
}

/* While the thread still has its memory, its stack shows whether the function is under way. */
static long cut_off_user_call(__u32 unused, struct thread_list *of)
{
	struct call *call = innermost_call(of->task, of->list);

	if (!call || call->entry.hook != HOOK_UPROBE)
		return 1;
	if (return_was_missed(&call->entry) || return_address_is_gone(call->entry.position))
		return go_on_if(pop_missed_call(of->task, of->list));
	return go_on_if(pop_call(of->task, of->list, bpf_ktime_get_ns(), CALL_CUT_OFF));
}

/* Runs a callback on each of the thread's lists of functions, until it gives true. */
#define EMPTY_FUNCTION_LISTS(task, callback) \
	_Pragma("nounroll") for (__u32 list = SYSCALL_LISTS; list < call_list_count; list++) \
		bpf_loop(DEEPEST_CALL, callback, &(struct thread_list){task, list}, 0)

/* The arguments are the signal, its details, and its action, which starts with the handler. */
SEC("raw_tp/signal_deliver")
int on_caller_signal(struct bpf_raw_tracepoint_args *ctx)
{
	__u64 task = bpf_get_current_task();
	__u32 signal = ctx->args[0];

	if (signal < 32 && FATAL_SIGNALS >> signal & 1 && !kernel_word(ctx->args[2]))
		EMPTY_FUNCTION_LISTS(task, cut_off_user_call);
	return 0;
}

SEC("raw_tp/sched_process_exit")
int on_caller_exit(void *ctx)
{
	__u64 task = bpf_get_current_task();

	EMPTY_FUNCTION_LISTS(task, cut_off_call);
	FOR_EACH_SYSCALL_LIST(list)
		end_syscall(task, list, 0, CALL_CUT_OFF);
	return 0;
}

/* A thread goes on calling after its exit, and its address soon goes to another. */
SEC("raw_tp/sched_process_free")
int on_caller_free(struct bpf_raw_tracepoint_args *ctx)
{
	__u64 task = ctx->args[0];

	EMPTY_FUNCTION_LISTS(task, drop_call);
	FOR_EACH_SYSCALL_LIST(list)
		end_syscall(task, list, 0, CALL_MISSED);
	return 0;
}

SEC("raw_tp/sched_process_exec")
int on_caller_exec(void *ctx)
{
	__u64 task = bpf_get_current_task();

	EMPTY_FUNCTION_LISTS(task, drop_user_call);
	/* The exec's own strings were in the memory that is gone. */
	FOR_EACH_SYSCALL_LIST(list) {
		struct call *exec = reads_fields ? call_at(task, list, 0) : NULL;

		for (int i = 0; exec && i < CALL_ARGUMENTS; i++)
			if (exec->entry.site.user_strings >> i & 1)
				exec->fields.arguments[i] = UNREADABLE_POINTER;
	}
	return 0;
}

/* From another thread. The slot stays with its own, which finds the span closed. */
static __always_inline void give_up_on_call(struct call *call, __u64 since)
{
	if (__sync_val_compare_and_swap(&call->span.counted_until_ns, since, 0) == since)
		miss_call(call, since);
}

static __always_inline __u64 open_since(struct call *call)
{
	return call ? __sync_fetch_and_add(&call->span.counted_until_ns, 0) : 0;
}

static long visit_call_slot(__u32 slot, bool *wants_choosers)
{
	__u64 *key = key_of_slot(slot);
	struct call *call = key && *key ? call_in(slot) : NULL;
	__u64 since = open_since(call);

	if (!call || !since || only_chooses(call) != *wants_choosers)
		return 0;
	if (return_was_missed(&call->entry))
		give_up_on_call(call, since);
	else
		count_open_call(call, since);
	return 0;
}

/* Never attached: userspace runs it. */
SEC("raw_tp")
int count_open_calls(void *ctx)
{
	__u32 slots = (call_set_mask + 1) * CALL_SLOTS_PER_SET;

	/* Those of --during first, since they decide on the others. */
	if (during_choice)
		bpf_loop(slots, visit_call_slot, &(bool){true}, 0);
	bpf_loop(slots, visit_call_slot, &(bool){false}, 0);
	return 0;
}

/* While a user function runs, its return address is that of the trampoline, which starts a page. */
static __always_inline int check_user_frame(struct call *call, struct task_struct *task,
					    __u64 since)
{
	__u64 word;

	if (!CALL_PUSHES_BYTES || is_stuck(task->tgid, task->pid))
		return 0;
	/* The kernel replaces the address just after the call's entry. */
	if (!task->__state && bpf_ktime_get_ns() - call->span.began_ns < SURELY_ENTERED_NS)
		return 0;

	enum read_result result = read_remote(task, &word, sizeof(word), call->entry.position);

	if (result == READ_DONE && !may_be_trampoline(word))
		give_up_on_call(call, since);
	return result == READ_ABANDONED ? STOP_VISITING : 0;
}

/* In the kernel, the user stack is still that of the call's entry. */
static __noinline int copy_for_open_call(struct call *call, struct task_struct *task)
{
	if (!settings.copy_chunks || !call->span.sample.key.parts[PART_USER].depth ||
	    is_on_cpu(task) || bpf_ktime_get_ns() - call->span.began_ns < min_call_ns)
		return 0;
	call->span.copy = (struct span_copy){switch_count(task), COPY_OWED};
	return send_sleeper_copy(&call->span, task);
}

struct call_visit {
	struct task_struct *task;
	int result;
};

static long review_call(__u32 index, struct call_visit *visit)
{
	__u64 task = address_as_number(visit->task);
	__u32 list = index / DEEPEST_CALL, depth = index % DEEPEST_CALL;

	if (depth > EARLY_DEPTH && depth >= count_open_calls_of(task, list))
		return 0;

	struct call *call = call_at(task, list, depth);
	__u64 since = open_since(call);

	if (!call || !since)
		return 0;
	visit->result = call->entry.hook == HOOK_UPROBE ? check_user_frame(call, visit->task, since)
							: copy_for_open_call(call, visit->task);
	return go_on_if(!visit->result);
}

/* Before count_open_calls: what takes a look at the memory of a thread with open calls. */
SEC("iter.s/task")
int review_open_calls(struct bpf_iter__task *ctx)
{
	struct call_visit visit = {ctx->task};

	if (visit.task)
		bpf_loop(call_list_count * DEEPEST_CALL, review_call, &visit, 0);
	return visit.result ? STOP_VISITING : 0;
}
