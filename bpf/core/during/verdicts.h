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

/* What an open call remembers of its thread's insider, as that was when the call began. */
struct during_mark {
	__u32 first_record, outer_from;
	__u64 kept_ns;
};

/* A call of --during, as it is now. */
struct during_call {
	struct during_mark mark;
	__u64 began_ns, now_ns; /* the first is 0 for a call that began before the run */
	__u32 thread;
	bool is_outermost, is_kept;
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
			lose((kind >> 32) - 1, (__u32)kind, hits, weight);
	}
	return 0;
}

/* Counts what the hold has from record `from` on. */
__noinline int keep_held(__u32 place, __u32 page, __u32 from)
{
	struct insider *insider = calls_are_chosen() ? insider_in(place) : NULL;
	struct context context;

	if (!insider)
		return 0;
	if (insider->loss_number >= from)
		settle_held_losses(place, true);
	if (!page)
		return 0;
	if (claim_context(&context)) {
		replay_hold(&context, page, from);
		release_context(&context);
	} else {
		replay_hold(NULL, page, from);
	}
	return 0;
}

/* Takes the thread out of its call. From here on, its hits are not wanted. */
static __always_inline void leave_call(struct insider *insider, __u32 place, bool is_kept)
{
	__u32 page = INSIDER_PAGE(__sync_lock_test_and_set(&insider->state, 0));

	if (!calls_are_chosen())
		return;
	if (is_kept)
		keep_held(place, page, 0);
	if (insider->loss_number)
		settle_held_losses(place, false);
	if (page)
		free_hold(page);
}

static __always_inline void enter_outermost_call(const struct during_call *call)
{
	__u32 place = find_insider_place(call->thread);
	struct insider *insider = insider_in(place);

	/* One is left only if the end of an earlier call was never seen. */
	if (insider)
		leave_call(insider, place, false);
	else
		insider = insider_in(claim_insider_place(call->thread));
	if (!insider) {
		ADD_TO_ACCOUNT(during_unfollowed, 1);
		return;
	}
	insider->began_ns = call->began_ns;
	insider->counted_until_ns = call->began_ns ?: run_start_ns;
	insider->kept_ns = insider->records = insider->innermost_from = 0;
	store_after_other_writes(&insider->state, call->now_ns << INSIDER_CALL_SHIFT |
							  INSIDER_IN_CALL |
							  (calls_are_chosen() ? 0 : INSIDER_KEPT));
}

/* Fills in the call's mark. */
__noinline int during_begin(struct during_call *call)
{
	if (!during_choice || !call)
		return 0;
	call->mark = (struct during_mark){};
	if (call->is_outermost) {
		enter_outermost_call(call);
		return 0;
	}

	struct insider *insider = during_choice == DURING_BY_FIELDS
					  ? insider_in(find_insider_place(call->thread))
					  : NULL;

	if (insider) {
		call->mark = (struct during_mark){insider->records + 1, insider->innermost_from,
						  insider->kept_ns};
		insider->innermost_from = call->mark.first_record;
	}
	return 0;
}

/* Of the outermost call, up to now. Inner calls that were kept have counted their own time. */
static __always_inline void count_call_time(struct insider *insider, __u64 time_ns, bool is_kept)
{
	ADD_TO_ACCOUNT(during_ns, time_ns);
	if (is_kept)
		ADD_TO_ACCOUNT(during_kept_ns,
			       difference(time_ns, __sync_lock_test_and_set(&insider->kept_ns, 0)));
}

static __always_inline void count_inner_time(struct insider *insider,
					     const struct during_call *call)
{
	__u64 counted = difference(insider->kept_ns, call->mark.kept_ns);
	__u64 time = difference(call->now_ns - call->began_ns, counted);

	insider->kept_ns += time;
	ADD_TO_ACCOUNT(during_kept_ns, time);
}

static __always_inline void end_inner_call(struct insider *insider, __u32 place,
					   const struct during_call *call)
{
	if (call->is_kept) {
		/* As an adder, so that no other CPU takes the hold meanwhile. */
		__u64 state = __sync_fetch_and_add(&insider->state, 1);

		if (!(state & INSIDER_KEPT)) {
			/* A hit that interrupts this must not add to a record that is leaving. */
			insider->innermost_from = insider->records + 1;
			keep_held(place, INSIDER_PAGE(state), call->mark.first_record);
			count_inner_time(insider, call);
		}
		__sync_fetch_and_add(&insider->state, -1);
	}
	insider->innermost_from = call->mark.outer_from;
}

static __always_inline void count_during_call(const struct during_call *call)
{
	ADD_TO_ACCOUNT(during_calls, 1);
	if (call->is_kept)
		ADD_TO_ACCOUNT(during_kept, 1);
}

/* While the thread runs none of its own code: in it, or after its exit. */
__noinline int during_end(const struct during_call *call)
{
	if (!during_choice || !call)
		return 0;

	__u32 place = find_insider_place(call->thread);
	struct insider *insider = insider_in(place);

	if (!insider)
		return 0;
	count_during_call(call);
	if (call->is_outermost) {
		__u64 since = __sync_lock_test_and_set(&insider->counted_until_ns, 0);

		leave_call(insider, place, call->is_kept);
		if (since)
			count_call_time(insider, difference(call->now_ns, since), call->is_kept);
		free_insider_place(place);
	} else if (during_choice == DURING_BY_FIELDS) {
		end_inner_call(insider, place, call);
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
	takeover->is_done = __sync_val_compare_and_swap(&insider->state, state,
							(state & ~page_bits) | INSIDER_KEPT) ==
				    state &&
			    page_bits;
	return takeover->is_done;
}

static __always_inline void keep_open_call(__u32 place, __u64 state, __u32 from)
{
	struct takeover takeover = {state, place};

	bpf_loop(ADDER_SPINS, try_takeover, &takeover, 0);
	if (takeover.is_done && takeover.state) {
		keep_held(place, INSIDER_PAGE(takeover.state), from);
		free_hold(INSIDER_PAGE(takeover.state));
	} else if (!takeover.is_done && run_is_ending) {
		ADD_TO_ACCOUNT(during_unfollowed, 1);
	}
}

/*
 * At the end of a window, from any CPU, for a call that is still open. An inner call can be kept by
 * itself only at the end of the run, since the thread's later hits are all kept with it.
 */
__noinline int during_goes_on(const struct during_call *call)
{
	if (!during_choice || !call)
		return 0;

	__u32 place = find_insider_place(call->thread);
	struct insider *insider = insider_in(place);

	if (!insider)
		return 0;

	__u64 state = __sync_fetch_and_add(&insider->state, 0);
	__u64 since = insider->counted_until_ns;

	/* The thread has gone on to another call. */
	if (!(state & INSIDER_IN_CALL) || insider->began_ns > call->began_ns)
		return 0;
	if (run_is_ending) {
		count_during_call(call);
		ADD_TO_ACCOUNT(during_open, 1);
	} else if (!call->is_kept || !call->is_outermost) {
		return 0;
	}
	if (call->is_kept && calls_are_chosen() &&
	    (call->is_outermost || during_choice == DURING_BY_FIELDS))
		keep_open_call(place, state, call->mark.first_record);
	if (call->is_outermost && since && since < call->now_ns &&
	    __sync_val_compare_and_swap(&insider->counted_until_ns, since, call->now_ns) == since)
		count_call_time(insider, call->now_ns - since, call->is_kept);
	else if (!call->is_outermost && call->is_kept && during_choice == DURING_BY_FIELDS &&
		 !(state & INSIDER_KEPT))
		count_inner_time(insider, call);
	return 0;
}
