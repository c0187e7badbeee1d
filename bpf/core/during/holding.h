/* What becomes of a hit inside a call of --during, while it is not known if the call is kept. */
#pragma once

#include "core/during/hold.h"
#include "core/during/insiders.h"

const volatile __u64 during_slower_ns = 0;

/*
 * By thread, modulo their number: its ID, if its last call was kept. Where a function is an event
 * too, the kernel can run that event's program second at the return, as it did at the entry.
 */
PLAIN_ARRAY(last_kept, __u32, SIZED_BY_USERSPACE);

static __always_inline __u32 *last_kept_for(__u32 thread)
{
	__u32 number = thread % (insider_set_count * INSIDERS_PER_SET);

	return bpf_map_lookup_elem(&last_kept, &number);
}

static __always_inline void note_last_verdict(__u32 thread, bool is_kept)
{
	__u32 *last = last_kept_for(thread);

	if (last && (is_kept || *last == thread))
		*last = is_kept ? thread : 0;
}

static __always_inline bool last_call_was_kept(__u32 thread)
{
	const __u32 *last = last_kept_for(thread);

	return last && *last == thread;
}

static __always_inline __u64 held_loss_kind(__u32 event, enum loss_reason reason)
{
	return (__u64)(event + 1) << 32 | reason;
}

/* Past HELD_LOSS_KINDS, a loss goes under the last kind, whose unit its weight may not have. */
__noinline int hold_loss(__u32 place, __u64 kind, __u64 hits, __u64 weight)
{
	struct insider *insider = calls_are_chosen() ? insider_in(place) : NULL;

	if (!insider)
		return 0;
	insider->loss_number = __sync_fetch_and_add(&insider->records, 1) + 1;
	for (__u32 i = 0; i < HELD_LOSS_KINDS; i++) {
		struct held_loss *loss = &insider->losses[i];
		__u64 found = __sync_val_compare_and_swap(&loss->kind, 0, kind);

		if (found && found != kind && i + 1 < HELD_LOSS_KINDS)
			continue;
		__sync_fetch_and_add(&loss->values.hits, hits);
		if (!found || found == kind)
			__sync_fetch_and_add(&loss->values.weight, weight);
		break;
	}
	return 0;
}

static __always_inline bool is_undecided(__u64 state)
{
	return (state & (INSIDER_IN_CALL | INSIDER_KEPT)) == INSIDER_IN_CALL;
}

static __always_inline bool is_sure_to_be_kept(const struct insider *insider)
{
	return insider->state & INSIDER_KEPT ||
	       (insider->needs_only_time &&
		bpf_ktime_get_ns() - insider->began_ns >= during_slower_ns);
}

/* Whether a hit of the current thread would be held. */
static __always_inline bool call_is_undecided(void)
{
	struct insider *insider = insider_in(find_insider_place(unique_thread_id(NULL)));

	return insider && !is_sure_to_be_kept(insider);
}

/* As lose(), for the current thread's hits. */
static __always_inline void lose_if_kept(__u32 event, enum loss_reason reason, __u64 hits,
					 __u64 weight)
{
	if (calls_are_chosen() && call_is_undecided())
		hold_loss(find_insider_place(unique_thread_id(NULL)), held_loss_kind(event, reason),
			  hits, weight);
	else
		lose(event, reason, hits, weight);
}

/* The first page of the insider's hold, which this makes if need be; or 0. */
static __always_inline __u32 hold_of(struct insider *insider, __u32 thread)
{
	if (INSIDER_PAGE(insider->state))
		return INSIDER_PAGE(insider->state);

	__u64 page = new_hold(thread), state = *(volatile __u64 *)&insider->state;

	if (!page)
		return 0;
	if (INSIDER_PAGE(state) ||
	    __sync_val_compare_and_swap(&insider->state, state,
					state | page << INSIDER_PAGE_SHIFT) != state)
		free_hold_page(page);
	return INSIDER_PAGE(*(volatile __u64 *)&insider->state);
}

static __always_inline bool add_to_hold(struct insider *insider, __u32 page,
					const struct tally *tally)
{
	if (add_to_held_record(find_held_record(page, record_id(tally), insider->innermost_from),
			       tally))
		return true;

	__u32 offset = unknown_to_verifier(
		claim_hold_space(page, tally->sample->thread, held_size(tally)));

	return fill_held_record(offset, tally) &&
	       link_held_record(page, offset, __sync_fetch_and_add(&insider->records, 1) + 1);
}

/*
 * Keeps other CPUs from taking the hold, unless the state that it gives says that the call is over
 * or kept. Only they can make an attempt fail, and each of them changes the state once.
 */
static __always_inline __u64 join_adders(struct insider *insider)
{
	for (int i = 0; i < 3; i++) {
		__u64 state = *(volatile __u64 *)&insider->state;

		if (!is_undecided(state) ||
		    __sync_val_compare_and_swap(&insider->state, state, state + 1) == state)
			return state;
	}
	return INSIDER_KEPT;
}

static __always_inline void leave_adders(struct insider *insider)
{
	__sync_fetch_and_add(&insider->state, -1);
}

/*
 * True if the hit is not to be counted now, since its call is undecided. The arguments are as in a
 * tally. Global, so that the verifier reads it once.
 */
__noinline bool hold_hit(const struct sample *sample, const struct sample *other, __u64 weight,
			 __u64 length_ns, __u32 flags)
{
	if (!calls_are_chosen() || !sample)
		return false;

	__u32 place = find_insider_place(sample->thread);
	struct insider *insider = insider_in(place);

	if (!insider || !(insider->state & INSIDER_IN_CALL))
		return !last_call_was_kept(sample->thread);
	if (is_sure_to_be_kept(insider))
		return false;

	struct tally tally = {sample, weight, length_ns, .flags = flags, .other = other};
	__u64 state = join_adders(insider);

	if (!is_undecided(state))
		return !(state & INSIDER_KEPT);
	if (!add_to_hold(insider, unknown_to_verifier(hold_of(insider, sample->thread)), &tally))
		hold_loss(place, held_loss_kind(sample->key.event, LOSS_HOLD_FULL), 1, weight);
	leave_adders(insider);
	return true;
}
