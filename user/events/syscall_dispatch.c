#include "events/syscall_dispatch.h"

#include "arch/arch.h"
#include "collect/perf_open.h"
#include "events/event_format.h"
#include "util/basics.h"
#include "util/scope.h"

#include <sched.h>

static const char *const tracepoint_names[SYSCALL_DIRECTIONS] = {
	[SYSCALL_ENTER] = "raw_syscalls:sys_enter",
	[SYSCALL_EXIT] = "raw_syscalls:sys_exit",
};

/* SYSCALL_NUMBERS or more if it cannot be read. */
static uint32_t number_of(struct syscall_dispatch *dispatch, uint32_t tracepoint_id)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_TRACEPOINT, .config = tracepoint_id, .disabled = 1};
	AUTO_CLOSE int fd = perf_open_on_cpu(&attr, sched_getcpu());
	int number = fd < 0 ? -1 : kernel_syscall_number(&dispatch->numbers, fd);

	if (number < 0)
		return SYSCALL_NUMBERS;
	if (VEC_PUSH(&dispatch->perf_events, fd))
		take_fd(&fd);
	return (uint32_t)number;
}

bool syscall_dispatch_add(struct syscall_dispatch *dispatch, struct profile_bpf *bpf,
			  const struct event *event, uint32_t tracepoint_id)
{
	enum syscall_direction direction =
		starts_with(event->name, "syscalls:sys_exit_") ? SYSCALL_EXIT : SYSCALL_ENTER;
	uint32_t *id = &dispatch->tracepoint_ids[direction];
	uint32_t number = arch_native()->tells_32_bit_syscalls ? number_of(dispatch, tracepoint_id)
							       : SYSCALL_NUMBERS;
	uint32_t offset;

	if (number >= SYSCALL_NUMBERS ||
	    (!*id &&
	     !event_format_locate(tracepoint_names[direction], "id", id, &offset, IGNORE_ERROR)))
		return false;
	bpf->rodata->syscall_events[direction][number] = event->index + 1;
	return true;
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
	kernel_lookup_clear(&dispatch->numbers);
	VEC_FOR_EACH(fd, &dispatch->perf_events)
		close(*fd);
	VEC_FREE(&dispatch->perf_events);
}
