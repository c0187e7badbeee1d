/* Takes a user stack by its frame pointers. */
#pragma once

#include "arch/registers.h"
#include "stacks/kernel_stack.h"
#include "stacks/remote_memory.h"
#include "task.h"

/* The usual limit of a stack. A frame pointer further away than that is some other number. */
#define LARGEST_USER_STACK (8 << 20)

/* A walk ends at a frame that cannot be read. If that is on the stack, there were more. */
static __always_inline void note_unreadable_frame(const struct registers *user, __u64 frame,
						  struct sample *sample)
{
	if (frame - user->word[REG_SP] < LARGEST_USER_STACK && !(frame % sizeof(__u64)))
		sample->key.parts[PART_USER].flags |= PART_CUT;
}

static __always_inline enum read_result read_user_word(struct task_struct *task, __u64 address,
						       __u64 *word)
{
	if (task)
		return read_remote(task, word, sizeof(*word), address);
	return bpf_probe_read_user(word, sizeof(*word), (void *)address) ? READ_FAILED : READ_DONE;
}

/*
 * For where the kernel's walker cannot serve. Only a sleepable program may name a `task`, and it
 * gets false if its read was abandoned.
 */
static __always_inline bool walk_user_frames(struct task_struct *task, const struct registers *user,
					     struct sample *sample)
{
	__u64 frame = user->word[REG_FRAME], word;
	enum read_result result = READ_DONE;
	__u32 first = 1;

	sample->frames[PART_USER][0] = user->word[REG_IP];
	sample->key.parts[PART_USER].depth = 1;
	if (task && is_stuck(task->tgid, task->pid)) {
		sample->key.parts[PART_USER].flags |= PART_CUT;
		return true;
	}
#ifdef ARCH_CHAIN_HAS_LINK_REGISTER
	sample->frames[PART_USER][first++] = user->word[REG_LINK];
	sample->key.parts[PART_USER].depth = first;
#endif
#ifdef ARCH_HAS_BACK_CHAIN
	/* A function saves its return address in its caller's frame. */
	result = read_user_word(task, frame, &frame);
#endif
	for (__u32 depth = first; depth < MAX_FRAMES && result == READ_DONE; depth++) {
		result = read_user_word(task, frame + FRAME_RETURN_OFFSET, &word);
		if (result == READ_FAILED)
			note_unreadable_frame(user, frame, sample);
		if (result != READ_DONE)
			break;
		sample->frames[PART_USER][depth] = word & settings.user_address_mask;
		sample->key.parts[PART_USER].depth = depth + 1;
		result = read_user_word(task, frame, &word);
		if (word <= frame)
			break;
		frame = word;
	}
	return result != READ_ABANDONED;
}

/* The user registers of the thread that a perf event interrupted, as far as that takes no BTF. */
static __always_inline bool find_user_registers(const struct registers *interrupted,
						struct registers *into)
{
	/* Volatile, so that each is a plain load from the context, as the verifier demands. */
#pragma unroll
	for (int i = 0; i < REG_COUNT; i++)
		into->word[i] = ((const volatile __u64 *)interrupted->word)[i];
#ifdef ARCH_FINDS_ENTRY_REGISTERS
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
 * much as 30 frames. So we walk plain frames ourselves, and leave the kernel the special cases:
 * 32-bit code, workers and uprobes.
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

		__u64 outer = frame.outer;

		if (outer < LOWEST_MAPPING)
			break;
		if (bpf_probe_read_user(&frame, sizeof(frame), (void *)outer)) {
			note_unreadable_frame(&user, outer, sample);
			break;
		}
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
#ifdef ARCH_FINDS_ENTRY_REGISTERS
	/* Older s390x kernels have no walker for user stacks. */
	struct registers user;

	if (trigger <= TRIGGER_COUNTER && !sample->key.parts[PART_USER].depth &&
	    find_user_registers(ctx, &user))
		walk_user_frames(NULL, &user, sample);
#endif
}
