/* A thin entry point for each trigger, over one path: filter, unwind, count. */
#include "environment.h"

#include "dropped.h"
#include "fields.h"
#include "off_cpu.h"
#include "snapshot.h"
#include "syscalls.h"

/* A perf tracepoint program that returns 0 hides the event from every other perf user. */
#define KEEP_FOR_OTHERS 1

static __always_inline void describe_trigger(void *ctx, enum trigger trigger,
					     struct sample_key *key)
{
	bool is_tracepoint = trigger == TRIGGER_RAW_TRACEPOINT || trigger == TRIGGER_TRACEPOINT;

	key->flags = is_tracepoint ? SAMPLE_UNDER_TRACER : SAMPLE_EXACT_LEAF;
	if (trigger == TRIGGER_CLOCK && !TID_OF(global_ids(NULL)))
		key->flags |= SAMPLE_IDLE;
	if (trigger == TRIGGER_KPROBE && settings.kernel_stacks)
		key->caller = return_address_at_entry(ctx);
}

static __always_inline void take_and_count(void *ctx, enum trigger trigger,
					   const struct context *context, __u64 weight)
{
	struct sample *sample = context->sample;
	bool is_perf_sample = trigger == TRIGGER_CLOCK || trigger == TRIGGER_COUNTER;
	bool timeless = false;

	if (settings.kernel_stacks)
		timeless = take_kernel_stack(ctx, trigger, context, sample);
	if (is_perf_sample && settings.snapshot_chunks) {
		if (send_snapshot(ctx, sample, weight))
			return;
	} else if (settings.user_stacks) {
		take_user_stack(ctx, trigger, sample);
	}
	identify_sample(NULL, sample);

	__u64 now = timeless && !settings.user_stacks ? 0 : bpf_ktime_get_ns();

	if (trigger == TRIGGER_CLOCK || (is_perf_sample && settings.counters_by_frequency))
		separate_by_time(sample, now);
	count_sample(context, sample, weight, now);
}

static __always_inline void profile_hit(void *ctx, enum trigger trigger, __u32 event, __u64 weight,
					__u64 entry_frame)
{
	struct context context = {.entry_frame = entry_frame};

	if (!claim_context(&context)) {
		lose(event, LOSS_NESTING, 1, weight);
		return;
	}
	start_sample(NULL, event, context.sample);
	describe_trigger(ctx, trigger, &context.sample->key);
	take_and_count(ctx, trigger, &context, weight);
	release_context(&context);
}

SEC("perf_event")
int on_clock(void *ctx)
{
	__u32 event = bpf_get_attach_cookie(ctx);
	bool wanted = is_wanted();

	if (wanted)
		profile_hit(ctx, TRIGGER_CLOCK, event, 1, 0);
	/* Last, to read the time as close as possible to when the kernel re-arms the timer. */
	check_clock(ctx, event, wanted);
	return 0;
}

SEC("perf_event")
int on_counter(struct perf_context *ctx)
{
	__u32 event = bpf_get_attach_cookie(ctx);
	bool wanted = is_wanted();

	if (wanted)
		profile_hit(ctx, TRIGGER_COUNTER, event, ctx->period, 0);
	if (!settings.counters_by_frequency)
		check_counter(ctx, event, wanted);
	return 0;
}

static __always_inline void tracepoint_hit(void *ctx, enum recursion_guard guard, __u32 event)
{
	__u64 weight = 1;

	if (fields_accept(ctx, guard, event, &weight))
		profile_hit(ctx, TRIGGER_TRACEPOINT, event, weight, 0);
}

SEC("tracepoint")
int on_tracepoint(void *ctx)
{
	if (is_wanted())
		tracepoint_hit(ctx, GUARD_OF_TRACEPOINTS, bpf_get_attach_cookie(ctx));
	return KEEP_FOR_OTHERS;
}

/*
 * A program's variables can be on a stack that is per CPU, so it must never interrupt itself. In
 * Linux 7.2, one that served both syscalls:* and other tracepoints would.
 */
SEC("tracepoint")
int on_syscall(void *ctx)
{
	if (is_wanted())
		tracepoint_hit(ctx, GUARD_OF_SYSCALLS, bpf_get_attach_cookie(ctx));
	return KEEP_FOR_OTHERS;
}

SEC("tracepoint")
int on_any_syscall(void *ctx)
{
	__u32 event;

	if (find_syscall_event(ctx, &event) && is_wanted())
		tracepoint_hit(ctx, GUARD_OF_TRACEPOINTS, event);
	return KEEP_FOR_OTHERS;
}

static __noinline void raw_tracepoint_hit(void *ctx, __u32 event, __u64 entry_frame)
{
	profile_hit(ctx, TRIGGER_RAW_TRACEPOINT, event, 1, entry_frame);
}

#define RAW_PROGRAM(row, column) \
	SEC("raw_tp") int on_raw_##row##column(void *ctx) \
	{ \
		if (is_wanted()) \
			raw_tracepoint_hit(ctx, settings.raw_events[0##row##column], \
					   frame_of_entry_point()); \
		return 0; \
	}
#define RAW_PROGRAM_PAIR(row, left, right) RAW_PROGRAM(row, left) RAW_PROGRAM(row, right)
#define RAW_PROGRAM_ROW(row) \
	RAW_PROGRAM_PAIR(row, 0, 1) \
	RAW_PROGRAM_PAIR(row, 2, 3) RAW_PROGRAM_PAIR(row, 4, 5) RAW_PROGRAM_PAIR(row, 6, 7)

/* on_raw_00 to on_raw_37: the slot's number, in octal. */
RAW_PROGRAM_ROW(0)
RAW_PROGRAM_ROW(1)
RAW_PROGRAM_ROW(2)
RAW_PROGRAM_ROW(3)

static __noinline int kprobe_hit(void *ctx)
{
	if (is_wanted())
		profile_hit(ctx, TRIGGER_KPROBE, bpf_get_attach_cookie(ctx), 1, 0);
	return 0;
}

SEC("kprobe")
int on_kprobe(void *ctx)
{
	return kprobe_hit(ctx);
}

SEC("kprobe.multi")
int on_kprobe_multi(void *ctx)
{
	return kprobe_hit(ctx);
}

static __noinline void switch_tasks(__u64 *args, __u64 entry_frame)
{
	__u64 now = bpf_ktime_get_ns();

	begin_sleep(args, (struct task_struct *)args[1], args[0], args[3], now, entry_frame);
	end_sleep((struct task_struct *)args[2], now);
	return_spare((struct task_struct *)args[2]);
}

SEC("tp_btf/sched_switch")
int on_switch(__u64 *args)
{
	if (running)
		switch_tasks(args, frame_of_entry_point());
	return 0;
}

SEC("iter.s/task")
int find_sleepers(struct bpf_iter__task *ctx)
{
	struct task_struct *task = ctx->task;

	if (task)
		find_early_sleep(task);
	return 0;
}

SEC("iter/task")
int count_sleepers(struct bpf_iter__task *ctx)
{
	struct task_struct *task = ctx->task;

	if (task)
		count_unfinished_sleep(task);
	return 0;
}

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

SEC("raw_tp/sched_process_fork")
int on_fork(struct bpf_raw_tracepoint_args *ctx)
{
	struct task_struct *child = (struct task_struct *)ctx->args[1];

	note_fork(BPF_CORE_READ(child, pid));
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

SEC("raw_tp/sched_process_exec")
int on_exec(void *ctx)
{
	note_exec();
	return 0;
}

SEC("raw_tp/cpuhp_enter")
int on_hotplug(struct bpf_raw_tracepoint_args *ctx)
{
	struct cpu_state *cpu = state_of_cpu(ctx->args[0]);
	bool is_coming_up = (int)ctx->args[1] > (int)ctx->args[2];

	if (cpu && is_coming_up && !__sync_lock_test_and_set(&cpu->came_up_ns, bpf_ktime_get_ns()))
		wake_userspace();
	return 0;
}
