/* Takes a user stack by its frame pointers. */
#pragma once

#include "arch/registers.h"
#include "stacks/kernel_stack.h"
#include "task.h"

static __always_inline bool read_user_word(struct task_struct *task, __u64 address, __u64 *word)
{
	if (task)
		return !bpf_copy_from_user_task(word, sizeof(*word), (void *)address, task, 0);
	return !bpf_probe_read_user(word, sizeof(*word), (void *)address);
}

/* For where the kernel's walker cannot serve. Only a sleepable program may name a `task`. */
static __always_inline void walk_user_frames(struct task_struct *task, __u64 ip, __u64 frame,
					     struct sample *sample)
{
	sample->frames[PART_USER][0] = ip;
	sample->key.parts[PART_USER].depth = 1;
#ifdef ARCH_HAS_BACK_CHAIN
	/* A function saves its return address in its caller's frame. */
	if (!read_user_word(task, frame, &frame))
		return;
#endif
	for (__u32 depth = 1; depth < MAX_FRAMES; depth++) {
		__u64 outer;

		if (!read_user_word(task, frame + FRAME_RETURN_OFFSET,
				    &sample->frames[PART_USER][depth]))
			return;
		sample->key.parts[PART_USER].depth = depth + 1;
		if (!read_user_word(task, frame, &outer) || outer <= frame)
			return;
		frame = outer;
	}
}

/* The user registers of the thread that a perf event interrupted, as far as that takes no BTF. */
static __always_inline bool find_user_registers(const struct registers *interrupted,
						struct registers *into)
{
	/* Volatile, so that each is a plain load from the context, as the verifier demands. */
#pragma unroll
	for (int i = 0; i < REG_COUNT; i++)
		into->word[i] = ((const volatile __u64 *)interrupted->word)[i];
#ifdef ARCH_HAS_BACK_CHAIN
	if (!in_user_mode(into->word))
		return find_entry_registers(into->word[REG_SP], into->word);
#endif
	return in_user_mode(into->word);
}

static __always_inline bool has_user_side(struct task_struct *task)
{
	return task->mm && !(task->flags & PF_KTHREAD);
}

static __always_inline void read_user_registers(struct task_struct *task, void *into)
{
	bpf_probe_read_kernel(into, sizeof(struct registers), (void *)bpf_task_pt_regs(task));
}

#ifdef ARCH_PLAIN_USER_MODE
#define LOWEST_MAPPING 0x10000

/*
 * The kernel's walker follows the 0 that ends every chain, and takes a page fault that costs as
 * much as 30 frames. This one leaves it the special cases: 32-bit code, workers and uprobes.
 */
__noinline bool take_plain_user_stack(struct sample *sample)
{
	if (!kernel_has_btf || !settings.user_stacks || !sample)
		return false;

	struct task_struct *task = bpf_get_current_task_btf();
	struct registers user;

	if (!has_user_side(task) || task->flags & PF_ANY_WORKER ||
	    (bpf_core_field_exists(task->utask) && task->utask))
		return false;
	read_user_registers(task, &user);
	if ((__u16)user.word[REG_MODE] != ARCH_PLAIN_USER_MODE)
		return false;

	struct {
		__u64 outer, return_address;
	} frame = {user.word[REG_FRAME], user.word[REG_IP]};

	for (__u32 depth = 0; depth < MAX_FRAMES && depth < settings.max_frames; depth++) {
		sample->frames[PART_USER][depth] = frame.return_address;
		sample->key.parts[PART_USER].depth = depth + 1;
		if (frame.outer < LOWEST_MAPPING ||
		    bpf_probe_read_user(&frame, sizeof(frame), (void *)frame.outer))
			break;
	}
	return true;
}
#endif

static __always_inline void take_user_stack(void *ctx, enum trigger trigger, struct sample *sample)
{
#ifdef ARCH_PLAIN_USER_MODE
	if (trigger > TRIGGER_COUNTER && take_plain_user_stack(sample))
		return;
#endif
	note_depth(&sample->key, &sample->key.parts[PART_USER].depth,
		   bpf_get_stack(ctx, sample->frames[PART_USER], sizeof(sample->frames[PART_USER]),
				 BPF_F_USER_STACK));
#ifdef ARCH_HAS_BACK_CHAIN
	/* Older s390x kernels have no walker for user stacks. */
	struct registers user;

	if (trigger <= TRIGGER_COUNTER && !sample->key.parts[PART_USER].depth &&
	    find_user_registers(ctx, &user))
		walk_user_frames(NULL, user.word[REG_IP], user.word[REG_FRAME], sample);
#endif
}
