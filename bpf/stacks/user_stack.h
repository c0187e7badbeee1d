/* Takes a user stack by its frame pointers. */
#pragma once

#include "arch/registers.h"
#include "core/user_frames.h"
#include "stacks/go_stack.h"
#include "stacks/kernel_stack.h"
#include "stacks/remote_memory.h"
#include "stacks/user_returns.h"
#include "task.h"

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
 * gets false if its read was abandoned. The frames that it finds go from `first` on.
 */
static __always_inline bool walk_user_frames_from(struct task_struct *task,
						  const struct registers *user,
						  struct sample *sample, __u32 first)
{
	__u64 frame = user->word[REG_FRAME], word;
	enum read_result result = READ_DONE;

	sample->frames[PART_USER][0] = user->word[REG_IP];
	sample->key.parts[PART_USER].depth = first;
	if (task && is_stuck(task->tgid, task->pid)) {
		sample->key.parts[PART_USER].flags |= PART_CUT;
		return true;
	}
#ifdef ARCH_CHAIN_HAS_LINK_REGISTER
	sample->frames[PART_USER][1] = user->word[REG_LINK];
	sample->key.parts[PART_USER].depth = first = 2;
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

static __always_inline bool walk_user_frames(struct task_struct *task, const struct registers *user,
					     struct sample *sample)
{
	return walk_user_frames_from(task, user, sample, 1);
}

/*
 * A function that has just been entered has no frame yet, so a walk skips its caller. Some kernels'
 * walkers make up for that in some functions, and a recursion hides whether one has.
 */
static __noinline void take_probed_user_stack(const struct registers *user, bool is_entry,
					      struct sample *sample)
{
	if (is_entry)
		sample->frames[PART_USER][1] =
			user_return_address_at_entry(user->word) & settings.user_address_mask;
	walk_user_frames_from(NULL, user, sample, is_entry ? 2 : 1);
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

/* False if no return probe has changed the stack. `is_entry`: the function has no frame yet. */
__noinline bool take_stack_with_returns(struct sample *sample, bool is_entry)
{
	if (!probes_user_returns || !kernel_has_btf || !settings.user_stacks || !sample)
		return false;

	struct return_cursor cursor;

	if (!start_return_cursor(&cursor, (void *)bpf_get_current_task()))
		return false;

	__u64 *frames = sample->frames[PART_USER];
	__u64 user = address_as_number((void *)bpf_task_pt_regs(bpf_get_current_task_btf()));
	__u64 frame = kernel_word(PLACE_OF(user, REG_FRAME)),
	      sp = kernel_word(PLACE_OF(user, REG_SP));
	__u32 depth = is_entry ? 2 : 1;
	__u64 record[2];

	frames[0] = kernel_word(PLACE_OF(user, REG_IP));
#if CALL_PUSHES_BYTES
	bpf_probe_read_user(&frames[1], sizeof(*frames), (void *)sp);
#else
	frames[1] = kernel_word(PLACE_OF(user, REG_LINK)) & settings.user_address_mask;
#endif
	if (is_entry)
		restore_return_address(&cursor, &frames[1], sp);
	sample->key.parts[PART_USER].depth = depth;
	for (; depth < MAX_FRAMES && frame >= sp; depth++) {
		if (bpf_probe_read_user(record, sizeof(record), (void *)frame)) {
			if (frame - sp < LARGEST_USER_STACK && !(frame % sizeof(__u64)))
				sample->key.parts[PART_USER].flags |= PART_CUT;
			break;
		}
		frames[depth] = record[1] & settings.user_address_mask;
		restore_return_address(&cursor, &frames[depth], frame + sizeof(*record));
		sample->key.parts[PART_USER].depth = depth + 1;
		sp = frame + sizeof(record);
		frame = record[0];
	}
	return true;
}

static __always_inline void take_user_stack(void *ctx, enum trigger trigger, struct sample *sample)
{
#ifndef ARCH_HAS_BACK_CHAIN
	if (probes_user_returns && take_stack_with_returns(sample, trigger == TRIGGER_UPROBE))
		return;
#endif
	if (trigger >= TRIGGER_USDT) {
		take_probed_user_stack(ctx, trigger == TRIGGER_UPROBE, sample);
		return;
	}
#ifdef ARCH_GO_GOROUTINE
	if (take_go_stack(sample))
		return;
#endif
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
