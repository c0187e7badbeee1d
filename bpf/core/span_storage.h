/* Where a thread's span is kept while it is open. */
#pragma once

#include "core/state.h"
#include "task.h"

/* How far a span's user stack is on its way to DWARF; see stacks/span_copy.h. */
struct span_copy {
	__u64 switches; /* of the thread, when the span began */
	enum {
		COPY_UNWANTED,
		COPY_OWED,
		COPY_SENT
	} state;
};

struct span {
	__u64 began_ns; /* 0 if that was before the run */
	__u64 counted_until_ns; /* 0 while closed. Whoever swaps it counts the time since. */
	__u64 details[5]; /* the event kind's own */
	struct span_copy copy;
	struct sample sample;
};

/* A map of one span for each thread. Userspace creates it only when asked to. */
struct thread_spans {
	__uint(type, BPF_MAP_TYPE_TASK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, struct span);
};

/* One of an event's maps. The ID, which is unique in the run, tells their spares apart. */
struct span_store {
	struct thread_spans *map;
	__u32 id;
};

struct spare_key {
	__u32 tid, store;
};

/*
 * Task storage can be refused with memory to spare: it comes from a small cache that is refilled
 * later, on PREEMPT_RT by a thread. These are allocated in advance, and lent for one span.
 */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__type(key, struct spare_key);
	__type(value, struct span);
} spare_spans SEC(".maps");

/* For KPROBE_PROF_WITHOUT=task-storage. */
const volatile bool only_spare_spans = false;

/* Saves the look-ups while there is nothing to find. */
volatile __u32 spares_lent = 0;

static __always_inline struct span *spare_span(struct span_store store, struct task_struct *task)
{
	struct spare_key key = {task->pid, store.id};

	return spares_lent ? bpf_map_lookup_elem(&spare_spans, &key) : NULL;
}

static __always_inline struct span *find_span(struct span_store store, struct task_struct *task)
{
	struct span *span = bpf_task_storage_get(store.map, task, NULL, 0);

	return span ? span : spare_span(store, task);
}

/* NULL if there is no room. */
static __always_inline struct span *make_span(struct span_store store, struct task_struct *task)
{
	static const struct span blank = {};
	struct span *span = bpf_task_storage_get(
		store.map, task, NULL, only_spare_spans ? 0 : BPF_LOCAL_STORAGE_GET_F_CREATE);

	if (span)
		return span;

	struct spare_key key = {task->pid, store.id};

	if (!bpf_map_update_elem(&spare_spans, &key, &blank, BPF_NOEXIST))
		__sync_fetch_and_add(&spares_lent, 1);
	return spare_span(store, task);
}

static __always_inline void return_spare(struct span_store store, struct task_struct *task)
{
	struct spare_key key = {task->pid, store.id};

	if (spare_span(store, task) && !bpf_map_delete_elem(&spare_spans, &key))
		__sync_fetch_and_add(&spares_lent, -1);
}
