/*
 * A thread's open calls of one event's functions, as a list by depth. Only the thread itself
 * changes it. An interrupt may come between any two steps, but leaves the list as it found it.
 */
#pragma once

#include "events/calls/call.h"

/* Kernel stacks are at least this large, and a thread's is aligned to its size. */
#define KERNEL_STACK_SIZE 16384

__noinline __u32 count_open_calls_of(__u64 task, __u32 list)
{
	struct call *outermost = call_at(task, list, 0);

	return outermost ? outermost->nested + 1 : 0;
}

/* Ends the innermost call. False if there is none. */
static __always_inline bool pop_call(__u64 task, __u32 list, __u64 now, enum call_ending ending)
{
	__u32 slot = find_call_slot(call_key(task, list, 0));
	struct call *outermost = call_in(slot), *call = outermost;

	if (!outermost)
		return false;

	__u32 depth = outermost->nested;

	if (depth)
		call = call_in(slot = find_call_slot(call_key(task, list, depth)));
	if (call)
		end_call(slot, call, now, ending);
	if (depth)
		outermost->nested = depth - 1;
	return true;
}

__noinline bool pop_missed_call(__u64 task, __u32 list)
{
	return pop_call(task, list, 0, CALL_MISSED);
}

/* Whether a new call shows that this one's frame is gone. Stacks grow down. */
static __always_inline bool is_superseded(const struct call_point *old,
					  const struct call_point *new)
{
	if (!old->position)
		return false;
	if (old->position != new->position)
		return old->position < new->position &&
		       (new->hook == HOOK_UPROBE ||
			(old->position ^ new->position) < KERNEL_STACK_SIZE);
	/* After a tail call, two functions have one frame. */
	return new->hook == HOOK_UPROBE ? !new->is_tail_call : old->site.cookie == new->site.cookie;
}

__noinline bool drop_superseded_call(const struct call_point *entry)
{
	__u32 open = entry ? count_open_calls_of(entry->task, entry->site.list) : 0;
	struct call *innermost = open ? call_at(entry->task, entry->site.list, open - 1) : NULL;

	return innermost && is_superseded(&innermost->entry, entry) &&
	       pop_missed_call(entry->task, entry->site.list);
}

/* Gives the new call's slot; or NO_CALL_SLOT, and counts the loss. */
__noinline __u32 push_call(const struct call_point *entry)
{
	if (!entry)
		return NO_CALL_SLOT;
#pragma nounroll
	for (int i = 0; i < DEEPEST_CALL && drop_superseded_call(entry); i++)
		;

	struct call *outermost = call_at(entry->task, entry->site.list, 0);
	__u32 depth = outermost ? outermost->nested + 1 : 0;

	if (depth >= DEEPEST_CALL) {
		lose(entry->site.event, LOSS_TOO_DEEP, 1, 0);
		return NO_CALL_SLOT;
	}
	/* First, so that an interrupt's call goes above this one. */
	if (outermost)
		outermost->nested = depth;

	__u32 slot = claim_call_slot(call_key(entry->task, entry->site.list, depth));
	struct call *call = call_in(slot);

	if (call) {
		call->entry = *entry;
		return slot;
	}
	if (outermost)
		outermost->nested = depth - 1;
	lose(entry->site.event, LOSS_TOO_MANY_CALLS, 1, 0);
	return NO_CALL_SLOT;
}

/* Notes the result in the call at this depth, if that is the one that returns. */
__noinline bool is_returning(const struct call_point *point, __u32 depth, __u64 ret)
{
	struct call *call = point ? call_at(point->task, point->site.list, depth) : NULL;

	if (!call || call->entry.site.cookie != point->site.cookie ||
	    (point->position && call->entry.position != point->position))
		return false;

	__u32 unused = point->site.ret_unused_bits & 63;

	call->fields.ret = point->site.flags & SITE_RET_IS_SIGNED
				   ? (__u64)((__s64)(ret << unused) >> unused)
				   : ret << unused >> unused;
	return true;
}

/* How many calls, from the innermost, end with this return; 0 if its entry was not seen. */
__noinline __u32 count_ending_calls(const struct call_point *point, __u64 ret)
{
	__u32 open = point ? count_open_calls_of(point->task, point->site.list) : 0;

#pragma nounroll
	for (__u32 count = 1; count <= DEEPEST_CALL && count <= open; count++)
		if (is_returning(point, open - count, ret))
			return count;
	return 0;
}

__noinline bool pop_returned_call(__u64 task, __u32 list, __u64 now)
{
	return pop_call(task, list, now, CALL_RETURNED);
}

static __always_inline void return_from_call(struct call_point *point, __u64 ret)
{
	if (!count_open_calls_of(point->task, point->site.list))
		return;

	__u64 now = bpf_ktime_get_ns();
	__u32 count = count_ending_calls(point, ret);

	/* Where kprobe.multi goes through the function graph tracer, a return has no position. */
	if (!count && point->hook == HOOK_KPROBE_MULTI) {
		point->position = 0;
		count = count_ending_calls(point, ret);
	}
#pragma nounroll
	for (__u32 i = 1; i < DEEPEST_CALL && i < count; i++)
		pop_missed_call(point->task, point->site.list);
	if (count)
		pop_returned_call(point->task, point->site.list, now);
}
