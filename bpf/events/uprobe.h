/*
 * -e uprobe:PATH:FUNCTION and -e usdt:PATH:NAME. These programs return 0: with uprobe.multi, some
 * kernels take 1 for a request to remove the probe.
 */
#pragma once

#include "core/hit.h"
#include "events/field_pages.h"

#include <bpf/bpf_tracing.h>

/* Only a kernel without cookies makes libbpf's code look at this, and its macro needs BTF. */
#undef PT_REGS_IP
#define PT_REGS_IP(ctx) (((struct registers *)(ctx))->word[REG_IP])
#define BPF_USDT_MAX_SPEC_CNT SIZED_BY_USERSPACE
#include <bpf/usdt.bpf.h>

/* The most that any event has. */
const volatile __u32 most_usdt_arguments = 0;
const volatile bool uprobe_may_sleep = false, usdt_may_sleep = false;

static __noinline void uprobe_hit(void *ctx, bool is_entry, __u32 event,
				  const struct field_verdict *verdict)
{
	struct hit hit = {TRIGGER_USDT, event, verdict->weight, .field_values = verdict->values};

	if (is_entry)
		hit.trigger = TRIGGER_UPROBE;
	profile_hit(ctx, hit);
}

/* The record is the registers. */
SEC("uprobe")
int on_uprobe(void *ctx)
{
	struct field_verdict verdict = {.weight = 1};
	__u32 event = bpf_get_attach_cookie(ctx);

	stay_off_private_stack(ctx);
	if (!is_wanted())
		return 0;
	if (uprobe_may_sleep)
		fields_page_in(ctx, event);
	if (!reads_fields || fields_accept(ctx, event, &verdict))
		uprobe_hit(ctx, true, event, &verdict);
	return 0;
}

SEC("uprobe")
int on_usdt(void *ctx)
{
	stay_off_private_stack(ctx);
	if (is_wanted())
		uprobe_hit(ctx, false, bpf_get_attach_cookie(ctx),
			   &(struct field_verdict){.weight = 1});
	return 0;
}

/* An argument can be in memory. Without its value, a hit can be neither kept nor weighed. */
static __always_inline bool lacks_needed_argument(__u32 event, __u32 unknown_words)
{
	struct field_program *program = bpf_map_lookup_elem(&field_programs, &event);

	if (!program || !(program->needed_words & unknown_words))
		return false;
	__sync_fetch_and_add(&program->unreadable_arguments, 1);
	return true;
}

/* The record is a word for each argument. */
SEC("usdt")
int on_usdt_with_fields(void *ctx)
{
	struct field_verdict verdict = {.weight = 1};
	long arguments[USDT_MAX_ARGUMENTS];

	stay_off_private_stack(ctx);
	if (!is_wanted())
		return 0;

	__u32 event = bpf_usdt_cookie(ctx);

	for (__u32 i = 0; i < USDT_MAX_ARGUMENTS && i < most_usdt_arguments; i++)
		verdict.unknown_words |=
			unknown_to_verifier(bpf_usdt_arg(ctx, i, &arguments[i]) ? 1U << i : 0);
	if (lacks_needed_argument(event, verdict.unknown_words))
		return 0;
	if (usdt_may_sleep)
		fields_page_in((const char *)arguments, event);
	if (fields_accept(arguments, event, &verdict))
		uprobe_hit(ctx, false, event, &verdict);
	return 0;
}
