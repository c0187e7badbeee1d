/* Fills in a sample, and gives it its ID. */
#pragma once

#include "arch/registers.h"
#include "core/during/insiders.h"
#include "core/generations.h"
#include "core/identity.h"
#include "stacks/kernel_stack.h"

/* About 4 ms. */
#define TIME_SLICE_SHIFT 22

static __always_inline __u64 mix(__u64 hash, __u64 word)
{
	hash = (hash ^ word) * 0x9e3779b97f4a7c15ULL;
	return hash ^ hash >> 32;
}

static __always_inline __u64 mix_frames(__u64 hash, const __u64 *frames, __u32 depth)
{
	for (__u32 i = 0; i < MAX_FRAMES && i < depth; i++)
		hash = mix(hash, frames[i]);
	return hash;
}

static __noinline bool leaves_core_text(const struct sample *sample)
{
	__u32 depth = sample->key.parts[PART_KERNEL].depth;

	for (__u32 i = 0; i < MAX_FRAMES && i < depth; i++)
		if (!is_core_text(sample->frames[PART_KERNEL][i]))
			return true;
	return false;
}

static __always_inline void start_sample(struct task_struct *task, __u32 event,
					 struct sample *sample)
{
	struct sample_key *key = &sample->key;

	*key = (struct sample_key){.event = event};
	read_comm(task, key->comm);
	if (settings.timeline)
		sample->part_ended_ns = 0;
	if (calls_are_chosen())
		sample->thread = unique_thread_id(task);
	if (settings.user_stacks || settings.split & SPLIT_PID) {
		__u64 ids = local_ids(task);

		key->parts[PART_USER].pid = PID_OF(ids);
		if (settings.split & SPLIT_PID)
			key->pid = PID_OF(ids);
		if (settings.split & SPLIT_TID)
			key->tid = TID_OF(ids);
	}
	if (settings.split & SPLIT_CPU)
		key->cpu = cpu_of(task);
	if (settings.split & (SPLIT_CGROUP | SPLIT_CONTAINER))
		key->cgroup = cgroup_id(task);
}

static __always_inline void describe_trigger(void *ctx, enum trigger trigger,
					     struct sample_key *key)
{
	bool is_tracepoint = trigger == TRIGGER_RAW_TRACEPOINT || trigger == TRIGGER_TRACEPOINT ||
			     trigger == TRIGGER_SWITCH;

	key->parts[PART_KERNEL].flags = is_tracepoint ? PART_UNDER_TRACER : PART_EXACT_LEAF;
	if (trigger == TRIGGER_CLOCK && !TID_OF(global_ids(NULL)))
		key->flags |= SAMPLE_IDLE;
	if (trigger == TRIGGER_KPROBE && settings.kernel_stacks)
		key->caller = return_address_at_entry(ctx);
}

/*
 * Gives the sample its time and its ID. The ID is a seeded 64-bit hash of everything, so that no
 * two stacks compete for a bucket.
 */
static __always_inline void finish_sample(struct task_struct *task, struct sample *sample,
					  __u64 now)
{
	const struct code_generations *code = current_generations();
	const __u64 *words = (const __u64 *)&sample->key;
	/* Two hashes, joined at the end, so that the CPU can work on both at once. */
	__u64 of_key = settings.hash_seed, hash = ~of_key;

	if (!code)
		return;
		/* The words before `event` hold only the labels of --split. */
#pragma unroll
	for (__u32 i = 0; i < sizeof(sample->key) / sizeof(*words); i++)
		if (i >= offsetof(struct sample_key, event) / sizeof(*words) || settings.split)
			of_key = mix(of_key, words[i]);
	FOR_EACH_PART(part) {
		if (!takes_part(part))
			continue;
		hash = mix(hash,
			   PART_IS_USER(part)
				   ? code->process[PID_OF(global_ids(task)) % PROCESS_GENERATIONS]
				   : code->kernel);
		hash = mix_frames(hash, sample->frames[part], sample->key.parts[part].depth);
		sample->taken_ns[part] = now;
	}
	sample->id = hash + of_key;
}

/*
 * Userspace raises the generation for new BPF code, a moment after it appears. So stacks outside
 * core text are also kept apart by time, where a bounded sampling rate makes that affordable.
 */
static __always_inline void separate_by_time(struct sample *sample, __u64 now)
{
	if (leaves_core_text(sample))
		sample->id = mix(sample->id, now >> TIME_SLICE_SHIFT);
}
