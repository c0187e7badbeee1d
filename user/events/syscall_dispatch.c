#include "events/syscall_dispatch.h"

#include "arch/arch.h"
#include "collect/bpf_loading.h"
#include "collect/perf_open.h"
#include "events/event_format.h"
#include "util/basics.h"
#include "util/scope.h"

#include <sched.h>

/* A few keep their own tracepoints, which spares the machine's other system calls our program. */
#define MOST_OWN_TRACEPOINTS 8

static const char *const tracepoint_names[SYSCALL_DIRECTIONS] = {
	[SYSCALL_ENTER] = "raw_syscalls:sys_enter",
	[SYSCALL_EXIT] = "raw_syscalls:sys_exit",
};

bool syscall_dispatch_is_possible(void)
{
	return arch_native()->tells_32_bit_syscalls && kernel_has_btf();
}

bool syscall_dispatch_is_quicker(const struct collect_config *config)
{
	size_t count = 0;

	VEC_FOR_EACH(event, &config->events)
		count += starts_with(event->name, "syscalls:");
	return count > MOST_OWN_TRACEPOINTS;
}

/* On failure, no call is known. */
static void ask_for_numbers(struct syscall_dispatch *dispatch, uint32_t raw_tracepoint_id)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_TRACEPOINT, .config = raw_tracepoint_id, .disabled = 1};

	dispatch->known = calloc(1, sizeof(*dispatch->known));
	if (!dispatch->known)
		return;
	dispatch->perf_event = perf_open_on_cpu(&attr, sched_getcpu());
	if (dispatch->perf_event >= 0)
		kernel_list_syscalls(dispatch->perf_event, dispatch->known);
}

bool syscall_dispatch_add(struct syscall_dispatch *dispatch, struct profile_bpf *bpf,
			  const struct event *event, uint32_t tracepoint_id)
{
	enum syscall_direction direction =
		starts_with(event->name, "syscalls:sys_exit_") ? SYSCALL_EXIT : SYSCALL_ENTER;
	uint32_t raw_id = dispatch->tracepoint_ids[direction], offset;

	if (!tracepoint_id || !syscall_dispatch_is_possible() ||
	    (!raw_id && !event_format_locate(tracepoint_names[direction], "id", &raw_id, &offset,
					     IGNORE_ERROR)))
		return false;
	if (!dispatch->known)
		ask_for_numbers(dispatch, raw_id);
	for (uint32_t number = 0; dispatch->known && number < SYSCALL_NUMBERS; number++) {
		if (dispatch->known->ids[direction][number] == tracepoint_id) {
			dispatch->tracepoint_ids[direction] = raw_id;
			bpf->rodata->syscall_events[direction][number] = event->index + 1;
			return true;
		}
	}
	return false;
}

bool syscall_dispatch_attach(const struct syscall_dispatch *dispatch,
			     struct attachments *attachments, struct error *err)
{
	const struct bpf_program *program = attachments->bpf->progs.on_any_syscall;

	for (uint32_t direction = 0; direction < SYSCALL_DIRECTIONS; direction++) {
		uint32_t id = dispatch->tracepoint_ids[direction];

		if (id && !attachments_keep(attachments, link_tracepoint(program, id, direction),
					    "system calls", err))
			return false;
	}
	return true;
}

void syscall_dispatch_close(struct syscall_dispatch *dispatch)
{
	if (dispatch->known && dispatch->perf_event >= 0)
		close(dispatch->perf_event);
	free(TAKE(dispatch->known));
}
