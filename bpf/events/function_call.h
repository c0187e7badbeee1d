/* -e call:FUNCTION, in the kernel and in user code, by each way of attaching. */
#pragma once

#include "events/calls/nesting.h"
#include "events/field_pages.h"

const volatile bool user_entry_may_sleep = false;

/* fentry has no cookie before Linux 6.10, and each function needs its own programs anyway. */
const volatile struct fentry_function fentry_functions[FENTRY_FUNCTIONS] = {};

static __always_inline void read_arguments(struct call *call, const struct registers *registers)
{
	const __u8 words[CALL_ARGUMENTS] = {ARCH_FUNCTION_ARGUMENTS};

#pragma unroll
	for (int i = 0; i < CALL_ARGUMENTS; i++)
		call->fields.arguments[i] = ((const volatile __u64 *)registers->word)[words[i]];
}

/* The arguments are on the trampoline's stack, and both programs are given their address. */
static __noinline __u32 push_fentry(void *ctx, __u64 cookie)
{
	struct call_point entry = {
		{cookie}, bpf_get_current_task(), address_as_number(ctx), .hook = HOOK_FENTRY};

	return push_call(&entry);
}

static __noinline void enter_by_fentry(void *ctx, __u32 slot, __u64 function, __u64 entry_frame)
{
	struct call *call = call_in(slot);

	if (!call)
		return;
	if (reads_fields)
		bpf_probe_read_kernel(call->fields.arguments, sizeof(call->fields.arguments), ctx);
	open_call(
		ctx,
		(struct hit){TRIGGER_RAW_TRACEPOINT, .entry_frame = entry_frame, .leaf = function},
		call);
}

static __noinline void return_by_fexit(void *ctx, __u64 cookie)
{
	struct call_point point = {
		{cookie}, bpf_get_current_task(), address_as_number(ctx), .hook = HOOK_FENTRY};
	__u64 ret = 0;

	if (reads_fields)
		bpf_get_func_ret(ctx, &ret);
	return_from_call(&point, ret);
}

#define FENTRY_PROGRAMS(number) \
	SEC("fentry") int on_fentry_##number(void *ctx) \
	{ \
		__u64 cookie = fentry_functions[number].cookie; \
\
		if (is_watched()) \
			enter_by_fentry(ctx, push_fentry(ctx, cookie), \
					fentry_functions[number].address, frame_of_entry_point()); \
		return 0; \
	} \
	SEC("fexit") int on_fexit_##number(void *ctx) \
	{ \
		return_by_fexit(ctx, fentry_functions[number].cookie); \
		return 0; \
	}

FENTRY_PROGRAMS(0)
FENTRY_PROGRAMS(1)
FENTRY_PROGRAMS(2)
FENTRY_PROGRAMS(3)
FENTRY_PROGRAMS(4)
FENTRY_PROGRAMS(5)
FENTRY_PROGRAMS(6)
FENTRY_PROGRAMS(7)

static __noinline __u32 push_probed(struct registers *registers, enum call_hook hook)
{
	struct call_point entry = {{bpf_get_attach_cookie(registers)},
				   bpf_get_current_task(),
				   registers->word[REG_SP],
				   .hook = hook};

	if (!is_watched())
		return NO_CALL_SLOT;
	if (hook == HOOK_UPROBE) {
		entry.registers = address_as_number(registers);
		entry.is_tail_call =
			may_be_trampoline(user_return_address_at_entry(registers->word));
	}
	return push_call(&entry);
}

static __always_inline void enter_by_probe(struct registers *registers, enum trigger trigger,
					   __u32 slot)
{
	struct call *call = call_in(slot);

	if (!call)
		return;
	if (reads_fields)
		read_arguments(call, registers);
	if (trigger == TRIGGER_UPROBE && user_entry_may_sleep)
		fields_page_in((const char *)&call->fields, call->entry.site.event);
	open_call(registers, (struct hit){trigger}, call);
}

static __noinline int enter_by_kprobe(void *ctx, __u32 slot)
{
	enter_by_probe(ctx, TRIGGER_KPROBE, slot);
	return 0;
}

static __noinline int enter_by_uprobe(void *ctx, __u32 slot)
{
	enter_by_probe(ctx, TRIGGER_UPROBE, slot);
	return 0;
}

static __always_inline int return_by_probe(struct registers *registers, enum call_hook hook)
{
	struct call_point point = {{bpf_get_attach_cookie(registers)},
				   bpf_get_current_task(),
				   registers->word[REG_SP] - CALL_PUSHES_BYTES,
				   .hook = hook};

	return_from_call(&point, registers->word[ARCH_FUNCTION_RESULT]);
	return 0;
}

SEC("kprobe")
int on_kernel_entry(void *ctx)
{
	return enter_by_kprobe(ctx, push_probed(ctx, HOOK_KRETPROBE));
}

SEC("kprobe")
int on_kernel_return(void *ctx)
{
	return return_by_probe(ctx, HOOK_KRETPROBE);
}

SEC("kprobe.multi")
int on_kernel_entries(void *ctx)
{
	return enter_by_kprobe(ctx, push_probed(ctx, HOOK_KPROBE_MULTI));
}

SEC("kprobe.multi")
int on_kernel_returns(void *ctx)
{
	return return_by_probe(ctx, HOOK_KPROBE_MULTI);
}

/* Both give 0: with uprobe.multi, some kernels take 1 for a request to remove the probe. */
SEC("uprobe")
int on_user_entry(void *ctx)
{
	stay_off_private_stack(ctx);
	return enter_by_uprobe(ctx, push_probed(ctx, HOOK_UPROBE));
}

SEC("uprobe")
int on_user_return(void *ctx)
{
	stay_off_private_stack(ctx);
	return return_by_probe(ctx, HOOK_UPROBE);
}
