/*
 * What happens when a call of --during begins and ends. A hit is kept if any call around it is, so
 * an inner call that is not kept leaves its records to the next one out.
 */
#pragma once

#include "core/during/holding.h"
#include "core/during/replay.h"
#include "core/span.h"

/* An adder is done in a microsecond, unless it has been preempted. */
#define ADDER_SPINS 100000

enum during_role {
	ROLE_OUTERMOST,
	ROLE_INNER,
	ROLE_REJECTED, /* by --where, at its entry: it is only counted */
	ROLE_UNFOLLOWED,
};

/* An open call of --during. The caller sets the first group of members, and zeroes the rest. */
struct during_call {
	__u64 began_ns; /* 0 if that was before the run */
	__u64 registers, position; /* as in an insider */
	__u32 thread;
	bool is_nested; /* its time is part of another call's, even if that one was rejected */

	__u8 role;
	__u32 is_counted;
	/* Of an inner call: its thread's insider, as that was when it began. */
	__u64 kept_ns;
	__u32 first_record, outer_from;
};

/* What --where says at a call's entry. */
enum early_verdict {
	EARLY_UNKNOWN,
	EARLY_PASSED,
	EARLY_REJECTED,
};

#define ADD_TO_ACCOUNT(name, amount) \
	do { \
		struct cpu_state *cpu = state_of_cpu(bpf_get_smp_processor_id()); \
\
		if (cpu) \
			__sync_fetch_and_add(&cpu->name, amount); \
	} while (0)

static __always_inline __u64 difference(__u64 larger, __u64 smaller)
{
	return larger > smaller ? larger - smaller : 0;
}

/* Counts the held losses, or forgets them. */
__noinline int settle_held_losses(__u32 place, bool are_kept)
{
	struct insider *insider = calls_are_chosen() ? insider_in(place) : NULL;

	if (!insider || !insider->loss_number)
		return 0;
	insider->loss_number = 0;
	for (__u32 i = 0; i < HELD_LOSS_KINDS; i++) {
		struct held_loss *loss = &insider->losses[i];
		__u64 hits = __sync_lock_test_and_set(&loss->values.hits, 0);
		__u64 weight = __sync_lock_test_and_set(&loss->values.weight, 0);
		__u64 kind = __sync_lock_test_and_set(&loss->kind, 0);

		if (are_kept && hits)
			add_loss(active_half, (kind >> 32) - 1, (__u32)kind, hits, weight);
	}
	return 0;
}

/* Counts what the hold has from record `from` on. */
static __always_inline void keep_held(struct insider *insider, __u32 place, __u32 page, __u32 from)
{
	if (insider->loss_number >= from)
		settle_held_losses(place, true);
	replay_hold(page, from);
}

static __always_inline void enter_outermost_call(struct during_call *call, bool has_passed)
{
	struct insider *insider = insider_in(claim_insider_place(call->thread));

	if (!insider) {
		call->role = ROLE_UNFOLLOWED;
		ADD_TO_ACCOUNT(during_unfollowed, 1);
		return;
	}
	insider->began_ns = call->began_ns;
	insider->registers = call->registers;
	insider->position = call->position;
	insider->counted_until_ns = call->began_ns ?: run_start_ns;
	insider->kept_ns = insider->records = insider->innermost_from = insider->last_page = 0;
	insider->needs_only_time = has_passed;
	insider->outermost_is_kept = false;
	/* Last: from here on, the thread's hits are wanted. */
	store_after_other_writes(&insider->state,
				 call->began_ns << INSIDER_CALL_SHIFT | INSIDER_IN_CALL |
					 (has_passed && !during_slower_ns ? INSIDER_KEPT : 0));
}

__noinline int during_begin(struct during_call *call, __u32 verdict)
{
	if (!during_choice || !call)
		return 0;

	struct insider *insider = insider_in(find_insider_place(call->thread));

	if (insider)
		call->is_nested = true;
	if (verdict == EARLY_REJECTED) {
		call->role = ROLE_REJECTED;
	} else if (!insider) {
		enter_outermost_call(call, verdict == EARLY_PASSED);
	} else {
		call->role = ROLE_INNER;
		call->kept_ns = insider->kept_ns;
		call->first_record = insider->records + 1;
		call->outer_from = insider->innermost_from;
		if (during_choice == DURING_BY_FIELDS)
			insider->innermost_from = call->first_record;
	}
	return 0;
}

/* Of the outermost call. Inner calls that were kept have counted their own time. */
static __always_inline void count_outermost_time(struct insider *insider,
						 const struct during_call *call, __u64 time_ns,
						 bool is_kept)
{
	if (!call->is_nested)
		ADD_TO_ACCOUNT(during_ns, time_ns);
	if (!is_kept)
		return;
	insider->outermost_is_kept = true;
	ADD_TO_ACCOUNT(during_kept_ns,
		       difference(time_ns, __sync_lock_test_and_set(&insider->kept_ns, 0)));
}

static __always_inline void count_inner_time(struct insider *insider,
					     const struct during_call *call, __u64 now)
{
	__u64 counted = difference(insider->kept_ns, call->kept_ns);
	__u64 time = difference(difference(now, call->began_ns), counted);

	if (insider->outermost_is_kept)
		return;
	insider->kept_ns += time;
	ADD_TO_ACCOUNT(during_kept_ns, time);
}

/* Once, although a call that is counted at the end of the run may return a moment later. */
static __always_inline bool count_during_call(struct during_call *call, __u64 now, bool is_kept)
{
	if (call->role == ROLE_UNFOLLOWED || __sync_lock_test_and_set(&call->is_counted, 1))
		return false;
	ADD_TO_ACCOUNT(during_calls, 1);
	if (is_kept)
		ADD_TO_ACCOUNT(during_kept, 1);
	if (call->role == ROLE_REJECTED && !call->is_nested)
		ADD_TO_ACCOUNT(during_ns, difference(now, call->began_ns ?: run_start_ns));
	return true;
}

static long has_no_adders(__u32 attempt, __u32 *place)
{
	struct insider *insider = insider_in(*place);

	return !insider || !(*(volatile __u64 *)&insider->state & INSIDER_ADDERS);
}

static __always_inline bool adders_have_left(__u32 place)
{
	return bpf_loop(ADDER_SPINS, has_no_adders, &place, 0) < ADDER_SPINS;
}

static __always_inline void end_outermost_call(struct insider *insider, __u32 place,
					       const struct during_call *call, __u64 now,
					       bool is_kept)
{
	/* First: from here on, the thread's hits are not wanted. */
	__u64 state = __sync_fetch_and_and(&insider->state, ~INSIDER_IN_CALL);

	/* Another thread has found that the return was missed. The place is given up if need be. */
	if (calls_are_chosen() && state & INSIDER_ADDERS && !adders_have_left(place))
		return;

	__u32 page = INSIDER_PAGE(*(volatile __u64 *)&insider->state);
	__u64 since = __sync_lock_test_and_set(&insider->counted_until_ns, 0);

	if (since)
		count_outermost_time(insider, call, difference(now, since), is_kept);
	if (calls_are_chosen())
		note_last_verdict(call->thread, is_kept);
	if (calls_are_chosen() && is_kept)
		keep_held(insider, place, page, 0);
	if (calls_are_chosen() && insider->loss_number)
		settle_held_losses(place, false);
	if (calls_are_chosen() && page)
		free_hold(page);
	free_insider_place(place);
}

static __always_inline void keep_inner_call(struct insider *insider, __u32 place,
					    const struct during_call *call, __u64 now)
{
	__u64 state = join_adders(insider);

	if (is_undecided(state)) {
		/* A hit that interrupts this must not add to a record that is leaving. */
		insider->innermost_from = insider->records + 1;
		keep_held(insider, place, INSIDER_PAGE(state), call->first_record);
		leave_adders(insider);
	}
	count_inner_time(insider, call, now);
}

/* `now` is 0 if nobody knows when the call ended. */
__noinline int during_end(struct during_call *call, __u64 now, bool is_kept)
{
	if (!during_choice || !call)
		return 0;

	__u32 place = find_insider_place(call->thread);
	struct insider *insider = insider_in(place);

	count_during_call(call, now, is_kept);
	if (!now && call->role != ROLE_REJECTED)
		ADD_TO_ACCOUNT(during_unfollowed, 1);
	if (insider && call->role == ROLE_OUTERMOST) {
		end_outermost_call(insider, place, call, now, is_kept);
	} else if (insider && call->role == ROLE_INNER && during_choice == DURING_BY_FIELDS) {
		if (is_kept)
			keep_inner_call(insider, place, call, now);
		insider->innermost_from = call->outer_from;
	}
	return 0;
}

struct takeover {
	__u64 state; /* as it was before */
	__u32 place;
	bool is_done;
};

/* Marks the call as kept, which turns adders away, and takes its hold once the last has gone. */
static long try_takeover(__u32 attempt, struct takeover *takeover)
{
	struct insider *insider = insider_in(takeover->place);
	__u64 state = insider ? *(volatile __u64 *)&insider->state : 0;

	if (!insider || (state ^ takeover->state) >> INSIDER_CALL_SHIFT ||
	    !(state & INSIDER_IN_CALL)) {
		/* It has returned, and so has counted its hold itself. */
		takeover->state = 0;
		takeover->is_done = true;
		return 1;
	}

	__u64 page_bits = state & INSIDER_ADDERS ? 0 : 0xffffULL << INSIDER_PAGE_SHIFT;

	takeover->state = state;
	takeover->is_done =
		__sync_val_compare_and_swap(&insider->state, state,
					    (state & ~page_bits) | INSIDER_KEPT) == state &&
		page_bits;
	return takeover->is_done;
}

/* At the end of the run, several nested calls may each keep their part of the hold. */
static __always_inline void keep_open_call(struct insider *insider, __u32 place, __u64 state,
					   __u32 from)
{
	struct takeover takeover = {state, place};

	bpf_loop(ADDER_SPINS, try_takeover, &takeover, 0);
	if (!takeover.is_done && run_is_ending)
		ADD_TO_ACCOUNT(during_unfollowed, 1);
	if (!takeover.is_done || !takeover.state)
		return;

	__u32 page = INSIDER_PAGE(takeover.state) ?: insider->last_page;

	keep_held(insider, place, page, from);
	if (run_is_ending)
		insider->last_page = page;
	else
		free_hold(page);
}

/*
 * At the end of a window, from any CPU, for a call that is still open. An inner call can be kept by
 * itself only at the end of the run, since all of the thread's later hits are kept with it.
 */
__noinline int during_goes_on(struct during_call *call, __u64 now, bool is_kept)
{
	if (!during_choice || !call)
		return 0;
	if (run_is_ending && count_during_call(call, now, is_kept))
		ADD_TO_ACCOUNT(during_open, 1);

	struct during_call open = *call;
	__u32 place = find_insider_place(open.thread);
	struct insider *insider = insider_in(place);

	if (!insider || !(is_kept || run_is_ending))
		return 0;

	__u64 state = __sync_fetch_and_add(&insider->state, 0);
	__u64 since = insider->counted_until_ns;

	/* The thread has gone on to another call. */
	if (!(state & INSIDER_IN_CALL) || insider->began_ns > open.began_ns || open.began_ns > now)
		return 0;

	bool keeps_inner = open.role == ROLE_INNER && during_choice == DURING_BY_FIELDS &&
			   is_kept && run_is_ending;

	if (calls_are_chosen() && (keeps_inner || (open.role == ROLE_OUTERMOST && is_kept)))
		keep_open_call(insider, place, state, open.first_record);
	if (keeps_inner)
		count_inner_time(insider, &open, now);
	else if (open.role == ROLE_OUTERMOST && since && since < now &&
		 __sync_val_compare_and_swap(&insider->counted_until_ns, since, now) == since)
		count_outermost_time(insider, &open, now - since, is_kept);
	return 0;
}
