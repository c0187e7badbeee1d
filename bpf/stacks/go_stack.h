/*
 * Takes the stack of a Go thread. Its runtime leaves a goroutine's stack for the thread's own, to
 * do its work or to call C, and frame pointers do not always lead back. The goroutine's saved
 * registers do. A thread is known as Go's by the pointers between the runtime's structures.
 */
#pragma once

#include "arch/registers.h"
#include "core/state.h"
#include "shared/go_stack.h"
#include "task.h"

#define LOWEST_MAPPING 0x10000

#ifdef ARCH_GO_GOROUTINE
/* In the runtime's `g`, a goroutine; and its `m`, a thread. */
enum {
	G_STACK = 0,
	G_THREAD = 48,
	G_SAVED_SP = 56,
	G_SAVED_PC = 64,
	G_SAVED_LINK = 96,
	G_SAVED_FRAME = 104,
	M_SYSTEM_GOROUTINE = 0,
	M_GOROUTINE = 192,
	/* From Go 1.25, the last two of the first and the last of the second are a word earlier. */
	GO_LAYOUT_SHIFT = 8,
};

/* More than any program's text. */
#define GO_TEXT_REACH (256ULL << 20)
/* The addresses of Go's heap agree above these bits. */
#define GO_HEAP_BITS 38
/* More than the frame of cgocall(). */
#define GO_SEARCHED_WORDS 16
/* Go gives each thread a signal stack of this size. */
#define GO_SIGNAL_STACK_SIZE (32 << 10)
/* Several times what the C library has. */
#define GO_SEARCHED_THREAD_LOCALS 64

struct go_walk {
	__u64 low, high; /* of the goroutine's stack */
	__u64 frame, previous_frame;
	__u64 pc, sp, link,
		saved_frame; /* where the goroutine goes on; `pc` is 0 if it is not left */
};

static __always_inline bool may_be_pointer(__u64 word)
{
	return word >= LOWEST_MAPPING && !(word >> 48) && !(word % sizeof(word));
}

/* 0 if it cannot be read. */
static __always_inline __u64 user_word(__u64 address)
{
	__u64 word;

	bpf_probe_read_user(&word, sizeof(word), (void *)address);
	return word;
}

/* Spares the page fault for most numbers that are no pointers. */
static __always_inline __u64 go_field(__u64 structure, __u64 offset)
{
	return may_be_pointer(structure) ? user_word(structure + offset) : 0;
}

static __always_inline __u64 user_register(struct task_struct *task, int number)
{
	__u64 word;

	bpf_probe_read_kernel(&word, sizeof(word), (__u64 *)bpf_task_pt_regs(task) + number);
	return word;
}

static __always_inline bool is_on_goroutine(const struct go_walk *walk, __u64 address)
{
	return address >= walk->low && address < walk->high;
}

static __always_inline bool is_near_code(__u64 word, __u64 code)
{
	return word >= LOWEST_MAPPING && word - code + GO_TEXT_REACH < 2 * GO_TEXT_REACH;
}

/* Volatile, and with one bound, or the verifier of Linux 6.1 loses track of the depth. */
static __always_inline bool add_user_frame(struct sample *sample, __u64 address)
{
	__u64 depth = *(volatile __u8 *)&sample->key.parts[PART_USER].depth;

	if (depth >= settings.max_frames)
		return false;
	sample->frames[PART_USER][depth] = address;
	sample->key.parts[PART_USER].depth = depth + 1;
	return true;
}

/* False unless this is a Go thread. Like the next two, it is global so that it is verified once. */
__noinline bool find_goroutine(struct go_walk *walk, __u64 running)
{
	__u64 thread = go_field(running, G_THREAD), shift = 0;
	__u64 system = go_field(thread, M_SYSTEM_GOROUTINE);

	if (!walk || !system || go_field(system, G_THREAD) != thread)
		return false;

	__u64 goroutine = user_word(thread + M_GOROUTINE);

	if (go_field(goroutine, G_THREAD) != thread) {
		shift = GO_LAYOUT_SHIFT;
		goroutine = user_word(thread + M_GOROUTINE - shift);
		if (go_field(goroutine, G_THREAD) != thread)
			return true;
	}
	walk->low = user_word(goroutine + G_STACK);
	walk->high = user_word(goroutine + G_STACK + sizeof(__u64));
	if (running == system) {
		walk->pc = user_word(goroutine + G_SAVED_PC);
		walk->sp = user_word(goroutine + G_SAVED_SP);
		walk->link = user_word(goroutine + G_SAVED_LINK - shift);
		walk->saved_frame = user_word(goroutine + G_SAVED_FRAME - shift);
	}
	return true;
}

/*
 * The goroutine is the last thread-local variable, unless C code has some too, as a static C
 * library does. Only threads that look like Go's pay for a search.
 */
static __always_inline bool find_goroutine_of(struct go_walk *walk, struct task_struct *task)
{
#ifdef ARCH_GO_THREAD_LOCALS_END
	for (long i = 1; i <= GO_SEARCHED_THREAD_LOCALS; i++) {
		if (find_goroutine(walk,
				   go_field(ARCH_GO_THREAD_LOCALS_END(task), -i * sizeof(__u64))))
			return true;
		if (task->sas_ss_size != GO_SIGNAL_STACK_SIZE)
			return false;
	}
#endif
	return find_goroutine(walk, ARCH_GO_GOROUTINE(task));
}

/* A callback from C overwrites the saved frame pointer, so it may have to be searched for. */
static __always_inline __u64 find_saved_frame(const struct go_walk *walk)
{
	if (walk->saved_frame + sizeof(__u64) >= walk->sp && walk->saved_frame < walk->high)
		return walk->saved_frame;
	for (int i = 0; i < GO_SEARCHED_WORDS; i++) {
		__u64 frame = walk->sp + i * sizeof(__u64), outer = user_word(frame);

		if (outer > frame && outer < walk->high &&
		    is_near_code(user_word(frame + FRAME_RETURN_OFFSET), walk->pc))
			return frame;
	}
	return 0;
}

__noinline bool resume_goroutine(struct go_walk *walk, struct sample *sample)
{
	if (!walk || !sample || !walk->pc)
		return false;

	__u64 caller = ARCH_GO_RETURN_ADDRESS(walk->sp, walk->link);

	add_user_frame(sample, GO_MAYBE_GOROUTINE);
	add_user_frame(sample, walk->pc);
	/* The function that left the stack has a frame record in some versions, and not in others.
	 */
	if (is_on_goroutine(walk, caller)) {
		walk->frame = walk->sp;
	} else {
		if (caller)
			add_user_frame(sample, caller);
		walk->frame = find_saved_frame(walk);
	}
	walk->pc = walk->saved_frame = walk->previous_frame = 0;
	return true;
}

/* False at the end of the frames, or where they have come back to a goroutine that was left. */
__noinline bool follow_go_frame(struct go_walk *walk, struct sample *sample)
{
	__u64 record[2];

	if (!walk || !sample || !may_be_pointer(walk->frame))
		return false;
	if (walk->pc && is_on_goroutine(walk, walk->frame)) {
		walk->saved_frame = walk->saved_frame >= walk->sp ? walk->saved_frame : walk->frame;
		return false;
	}
#ifdef ARCH_GO_CALLBACK_FRAME
	if (!walk->pc && is_on_goroutine(walk, walk->previous_frame) &&
	    !is_on_goroutine(walk, walk->frame)) {
		walk->sp = walk->previous_frame + sizeof(record) + ARCH_GO_CALLBACK_FRAME;
		walk->pc = user_word(walk->sp - sizeof(__u64));
	}
#endif
#ifdef ARCH_GO_LEAVES_STALE_FRAMES
	/*
	 * Stacks of C lie far from Go's heap, so this is one that the goroutine has outgrown. While
	 * the goroutine is left, the runtime may be moving it, and then the old stack is still
	 * good.
	 */
	if (!walk->sp && is_on_goroutine(walk, walk->previous_frame) &&
	    !is_on_goroutine(walk, walk->frame) &&
	    walk->frame >> GO_HEAP_BITS == walk->low >> GO_HEAP_BITS) {
		sample->key.parts[PART_USER].flags |= PART_CUT;
		return false;
	}
#endif
	if (bpf_probe_read_user(record, sizeof(record), (void *)walk->frame) ||
	    record[0] == walk->frame)
		return false;
	walk->previous_frame = walk->frame;
	walk->frame = record[0];
	return add_user_frame(sample, record[1] & settings.user_address_mask);
}

/* The kernel's walker is left the threads that have hit a uprobe, whose stacks it may mend. */
__noinline bool take_go_stack(struct sample *sample)
{
	if (!kernel_has_btf || !settings.user_stacks || !sample)
		return false;

	struct task_struct *task = bpf_get_current_task_btf();
	struct go_walk walk = {};

	if (!task->mm || task->flags & (PF_KTHREAD | PF_ANY_WORKER) ||
	    (bpf_core_field_exists(task->utask) && task->utask) || !find_goroutine_of(&walk, task))
		return false;

	__u64 leaf = user_register(task, REG_IP);
	__u64 caller =
		ARCH_GO_RETURN_ADDRESS(user_register(task, REG_SP), user_register(task, REG_LINK));

	sample->key.parts[PART_USER].depth = 0;
	add_user_frame(sample, leaf);
	if (is_near_code(caller, leaf)) {
		add_user_frame(sample, GO_MAYBE_CALLER);
		add_user_frame(sample, caller);
	}
	walk.frame = user_register(task, REG_FRAME);
	for (int i = 0; i < MAX_FRAMES; i++)
		if (!follow_go_frame(&walk, sample) && !resume_goroutine(&walk, sample))
			break;
	return true;
}
#endif
