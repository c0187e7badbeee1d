/* Fills in a sample, and gives it its ID. */
#pragma once

#include "generations.h"
#include "identity.h"
#include "user_stack.h"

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
	__u32 depth = sample->key.kernel_depth;

	for (__u32 i = 0; i < MAX_FRAMES && i < depth; i++)
		if (!is_core_text(sample->kernel[i]))
			return true;
	return false;
}

static __always_inline void start_sample(struct task_struct *task, __u32 event,
					 struct sample *sample)
{
	struct sample_key *key = &sample->key;

	*key = (struct sample_key){.event = event};
	read_comm(task, key->comm);
	if (settings.user_stacks || settings.split & (SPLIT_PID | SPLIT_TID)) {
		__u64 ids = local_ids(task);

		key->pid = PID_OF(ids);
		if (settings.split & SPLIT_TID)
			key->tid = TID_OF(ids);
	}
	if (settings.split & SPLIT_CPU)
		key->cpu = cpu_of(task);
	if (settings.split & SPLIT_CGROUP)
		key->cgroup = cgroup_id(task);
}

/* The ID is a seeded 64-bit hash of everything, so that no two stacks compete for a bucket. */
static __always_inline void identify_sample(struct task_struct *task, struct sample *sample)
{
	const struct code_generations *now = current_generations();
	const __u64 *words = (const __u64 *)&sample->key;
	/* Two hashes, joined at the end, so that the CPU can work on both at once. */
	__u64 of_key = settings.hash_seed, hash = ~of_key;

	if (!now)
		return;
#pragma unroll
	for (__u32 i = 0; i < sizeof(sample->key) / sizeof(*words); i++)
		of_key = mix(of_key, words[i]);
	if (settings.kernel_stacks)
		hash = mix_frames(mix(hash, now->kernel), sample->kernel, sample->key.kernel_depth);
	if (settings.user_stacks) {
		hash = mix(hash, now->process[PID_OF(global_ids(task)) % PROCESS_GENERATIONS]);
		hash = mix_frames(hash, sample->user, sample->key.user_depth);
	}
	sample->id = hash + of_key;
}

/*
 * Userspace hears of new BPF code a moment late, and raises the generation only then. A sampler's
 * rate is bounded, so it can afford to keep such stacks apart by time as well.
 */
static __always_inline void separate_by_time(struct sample *sample, __u64 now)
{
	if (leaves_core_text(sample))
		sample->id = mix(sample->id, now >> TIME_SLICE_SHIFT);
}
