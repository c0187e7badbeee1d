/*
 * DWARF for spans. A span is counted as ever, with its frame-pointer stack. If it is kept, its
 * record is flagged and stays apart from all others, and a copy of the user stack follows by the
 * ring. That stack cannot change before the thread returns to user mode, so it is copied when the
 * thread is back on a CPU, or from outside if it is still asleep. Userspace joins the two.
 */
#pragma once

#include "core/span_storage.h"
#include "stacks/user_copy.h"

/* Shorter spans may fill only half of the ring, so that a flood leaves the long ones their stacks.
 */
#define LONG_SPAN_NS 1000000
/* What a read of another process goes through; see read_remote(). */
#define REMOTE_PIECE 256
#define MAX_ROOM_RETRIES 1000

/* Userspace sets the size of the value. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(__u64));
} sleeper_copy SEC(".maps");

/* Userspace clears it before each visit. */
volatile __u32 room_retries = 0;

static __always_inline __u64 switch_count(struct task_struct *task)
{
	return task->nvcsw + task->nivcsw;
}

static __always_inline bool has_run_since(struct task_struct *task, __u64 switches)
{
	return is_on_cpu(task) || switch_count(task) != switches;
}

/* When the span begins, after its sample has its ID. */
static __always_inline void expect_copy(struct span *span, struct task_struct *task)
{
	if (!settings.copy_chunks)
		return;
	span->copy = (struct span_copy){switch_count(task), COPY_UNWANTED};
	span->sample.key.parts[PART_USER].tag = bpf_get_prandom_u32();
}

/* The flag to count the span with. The copy of one that `goes_on` can wait for room. */
__noinline int claim_copy(struct span_copy *copy, const struct sample *sample, __u64 length_ns,
			  bool goes_on)
{
	if (!settings.copy_chunks || !copy || !sample || !sample->key.parts[PART_USER].depth)
		return 0;
	if (copy->state == COPY_UNWANTED) {
		if (!goes_on && !ring_has_room(length_ns >= LONG_SPAN_NS))
			return 0;
		copy->state = COPY_OWED;
	}
	return SAMPLE_COPIED;
}

static __always_inline bool owes_copy(const struct span *span, struct task_struct *task)
{
	return span && span->copy.state == COPY_OWED && span->copy.switches == switch_count(task);
}

/* In the span's own thread, before it returns to user mode. */
static __always_inline void send_span_copy(struct span *span)
{
	span->copy.state = COPY_SENT;
	send_stack_copy(NULL, &span->sample, 0, COPY_OF_SPAN);
}

/* A page that cannot be read ends the copy: it is usually the end of the stack. */
static __always_inline enum read_result copy_remote_stack(struct task_struct *task,
							  struct copied_sample *copy)
{
	__u64 start = copy->registers[REG_SP] % COPY_CHUNK, base = copy->registers[REG_SP] - start;
	__u64 piece[REMOTE_PIECE / sizeof(__u64)];
	enum read_result result = READ_DONE;

	copy->stack_start = copy->stack_end = start;
#pragma nounroll
	for (__u64 at = 0; at < (__u64)settings.copy_chunks * COPY_CHUNK; at += REMOTE_PIECE) {
		result = read_remote(task, piece, sizeof(piece), base + at);
		if (result != READ_DONE)
			break;
		bpf_probe_read_kernel(copy->stack + at, sizeof(piece), piece);
		copy->stack_end = at + REMOTE_PIECE;
	}
	return result;
}

/* The walk goes on with the same thread, once userspace has had a moment to read the ring. */
static __always_inline int retry_for_room(void)
{
	return room_retries++ < MAX_ROOM_RETRIES ? STOP_VISITING : 0;
}

/* For a sleepable task iterator, which returns the result. */
static __always_inline int send_sleeper_copy(struct span *span, struct task_struct *task)
{
	__u32 zero = 0;
	struct copied_sample *copy = bpf_map_lookup_elem(&sleeper_copy, &zero);

	if (!copy || !owes_copy(span, task) || is_stuck(task->tgid, task->pid))
		return 0;
	if (!ring_has_room(true))
		return retry_for_room();

	__u64 switches = span->copy.switches;

	describe_copy(copy, &span->sample, 0, COPY_OF_SLEEPER);
	read_user_registers(task, copy->registers);
	if (copy_remote_stack(task, copy) == READ_ABANDONED)
		return STOP_VISITING;
	/* If it has run meanwhile, the copy is torn, and it has sent one itself. */
	if (has_run_since(task, switches) || copy->stack_end <= copy->stack_start)
		return 0;
	if (probes_user_returns)
		restore_returns_in_copy(copy, task);
	if (!output_copy(copy))
		return retry_for_room();
	room_retries = 0;
	__sync_val_compare_and_swap(&span->copy.state, COPY_OWED, COPY_SENT);
	return 0;
}
