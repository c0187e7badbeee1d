/* Takes a user stack by its frame pointers. */
#pragma once

#include "kernel_stack.h"
#include "registers.h"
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
	sample->user[0] = ip;
	sample->key.user_depth = 1;
#ifdef __TARGET_ARCH_s390
	/* A function saves its return address in its caller's frame. */
	if (!read_user_word(task, frame, &frame))
		return;
#endif
	for (__u32 depth = 1; depth < MAX_FRAMES; depth++) {
		__u64 outer;

		if (!read_user_word(task, frame + FRAME_RETURN_OFFSET, &sample->user[depth]))
			return;
		sample->key.user_depth = depth + 1;
		if (!read_user_word(task, frame, &outer) || outer <= frame)
			return;
		frame = outer;
	}
}

static __always_inline void take_user_stack(void *ctx, enum trigger trigger, struct sample *sample)
{
	note_depth(&sample->key, &sample->key.user_depth,
		   bpf_get_stack(ctx, sample->user, sizeof(sample->user), BPF_F_USER_STACK));
#ifdef __TARGET_ARCH_s390
	/* Older s390x kernels have no walker for user stacks. */
	const struct registers *registers = ctx;

	if (trigger <= TRIGGER_COUNTER && !sample->key.user_depth && in_user_mode(registers))
		walk_user_frames(NULL, registers->word[REG_IP], registers->word[REG_FRAME], sample);
#endif
}

static __always_inline bool has_user_side(struct task_struct *task)
{
	return task->mm && !(task->flags & PF_KTHREAD);
}

static __always_inline void read_user_registers(struct task_struct *task, void *into)
{
	bpf_probe_read_kernel(into, sizeof(struct registers), (void *)bpf_task_pt_regs(task));
}
