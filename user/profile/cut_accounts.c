/*
 * A window that stays whole has its own accounts. In one that is cut, the events are counted again
 * from the samples' cells. A count that has no time stays the whole window's, and the profile says
 * so: a loss must not vanish because it cannot be placed.
 */
#include "profile/cut_accounts.h"

#include "util/basics.h"

/* A window that is cut, and what one sample has in it. */
struct cut_window {
	struct profile_accounts *accounts;
	uint32_t first, end;
	const struct cell_move *kept;
	uint64_t hits, hits_kept;
	bool has_weight_kept, is_listed;
};

struct recount {
	struct profile *profile;
	VEC(struct cut_window) windows;
	VEC(struct cut_window *) touched; /* by the sample at hand */
};

struct frame_counts {
	uint64_t frames, unknown;
	bool is_truncated;
	const char *lost_as; /* the frame that names its loss; or NULL */
};

static struct frame_counts count_frames(const struct profile *profile,
					const struct profile_sample *sample)
{
	struct frame_counts counts = {0};

	for (enum stack_part part = 0; part < STACK_PARTS; part++) {
		size_t depth;
		const location_id *frames = profile_stack(profile, sample->parts[part], &depth);

		for (size_t i = 0; part != PART_CAUSE && i < depth; i++) {
			const struct profile_location *location =
				profile_location(profile, frames[i]);
			const char *marker = location->kind == CODE_NONE
						     ? profile_string(profile, location->function)
						     : "";

			if (starts_with(marker, PROFILE_LOST_PREFIX)) {
				counts.lost_as = marker;
			} else if (equals(marker, PROFILE_TRUNCATED)) {
				counts.is_truncated = true;
			} else {
				counts.frames++;
				counts.unknown += !(location->flags & LOCATION_NAMED);
			}
		}
	}
	return counts;
}

static uint32_t overlap(const struct cell_run *run, uint32_t from, uint32_t until)
{
	uint32_t first = MAX(run->first, from), end = MIN(run->first + run->count, until);

	return end - MIN(first, end);
}

static void find_in_windows(struct recount *recount, const struct cells *cells)
{
	recount->touched.count = 0;
	FOR_EACH_RUN(run, cells) {
		size_t i = VEC_COUNT_BEFORE(window, &recount->windows, window->end <= run->first);

		for (; i < recount->windows.count &&
		       recount->windows.items[i].first < run->first + run->count;
		     i++) {
			struct cut_window *window = &recount->windows.items[i];
			uint32_t kept = overlap(run, window->kept->from, window->kept->until);

			if (!window->is_listed)
				recount->touched.items[recount->touched.count++] = window;
			window->is_listed = true;
			window->hits += run->hits * overlap(run, window->first, window->end);
			window->hits_kept += run->hits * kept;
			window->has_weight_kept |= kept && run->weight;
		}
	}
}

static void take_from_loss(const struct profile *profile, struct cut_window *window,
			   const char *lost_as)
{
	const char *reason = lost_as + strlen(PROFILE_LOST_PREFIX);

	VEC_FOR_EACH(loss, &window->accounts->losses) {
		const char *name = profile_string(profile, loss->reason);

		if (starts_with(reason, name) && equals(reason + strlen(name), "]")) {
			loss->events -= MIN(loss->events, window->hits - window->hits_kept);
			/* Until the end, `seen` has the losses that are known to be in the range.
			 */
			window->accounts->seen += window->hits_kept;
		}
	}
}

static void recount_sample(struct recount *recount, const struct profile_sample *sample,
			   const struct cells *cells)
{
	find_in_windows(recount, cells);
	if (!recount->touched.count)
		return;

	struct frame_counts counts = count_frames(recount->profile, sample);

	VEC_FOR_EACH(touched, &recount->touched) {
		struct cut_window *window = *touched;
		struct profile_accounts *accounts = window->accounts;
		/* As at the end of a window, a wait that goes on is an event too. */
		uint64_t events = window->hits_kept ?: window->has_weight_kept;

		if (counts.lost_as) {
			take_from_loss(recount->profile, window, counts.lost_as);
		} else {
			accounts->recorded += events;
			accounts->truncated += counts.is_truncated ? events : 0;
			accounts->frames += events * counts.frames;
			accounts->unknown_frames += events * counts.unknown;
		}
		*window = (struct cut_window){accounts, window->first, window->end, window->kept};
	}
}

static bool has_time(enum account account)
{
	return account == ACCOUNT_seen || account == ACCOUNT_recorded ||
	       account == ACCOUNT_truncated || account == ACCOUNT_frames ||
	       account == ACCOUNT_unknown_frames;
}

static void finish_window(struct profile_accounts *accounts)
{
	uint64_t lost = 0;

	VEC_FOR_EACH(loss, &accounts->losses)
		lost += loss->events;

	bool has_timeless = lost > accounts->seen || accounts->during_calls;

	for (enum account account = 0; account < ACCOUNT_KINDS; account++)
		has_timeless |= !has_time(account) && account_kinds[account].note &&
				accounts->counts[account];
	accounts->seen = accounts->recorded + lost;
	accounts->cut_windows = 1;
	accounts->timeless_counts = has_timeless;
}

static void recount_windows(struct recount *recount)
{
	const struct profile *profile = recount->profile;

	VEC_FOR_EACH(window, &recount->windows)
		for (enum account account = 0; account < ACCOUNT_KINDS; account++)
			if (has_time(account))
				window->accounts->counts[account] = 0;
	for (uint32_t i = 0; i < profile_sample_count(profile); i++)
		recount_sample(recount, profile_sample(profile, i),
			       profile_values(profile, i).cells);
	recount_sample(recount, &(struct profile_sample){0}, &profile->timeline.left_out);
	VEC_FOR_EACH(window, &recount->windows)
		finish_window(window->accounts);
}

static void add_up(struct profile *profile, const struct cell_move *move)
{
	struct profile_accounts *sum = &profile->accounts;

	VEC_FREE(&sum->losses);
	*sum = (struct profile_accounts){.filtered_unlike = sum->filtered_unlike};
	for (size_t i = 0; i < profile->timeline.windows.count; i++) {
		const struct profile_accounts *own = &profile->timeline.windows.items[i].accounts;

		if (move[i].from == move[i].until)
			continue;
		for (enum account account = 0; account < ACCOUNT_KINDS; account++)
			sum->counts[account] =
				add_saturating(sum->counts[account], own->counts[account]);
		VEC_FOR_EACH(loss, &own->losses)
			if (loss->events)
				profile_add_loss(profile, profile_string(profile, loss->reason),
						 loss->events);
	}
}

bool cut_accounts(struct profile *profile, const struct cell_move *moves)
{
	struct timeline *timeline = &profile->timeline;
	struct recount recount = {profile};
	bool has_accounts = profile->accounts.seen;
	bool has_room = VEC_RESERVE(&recount.windows, timeline->windows.count) &&
			VEC_RESERVE(&recount.touched, timeline->windows.count);

	if (timeline->windows.count == 1) {
		timeline->windows.items->accounts = profile->accounts;
		profile->accounts = (struct profile_accounts){0};
	}
	for (size_t i = 0; has_room && has_accounts && i < timeline->windows.count; i++) {
		struct time_window *window = &timeline->windows.items[i];
		uint32_t kept = moves[i].until - moves[i].from;

		if (kept && kept < window->cell_count)
			recount.windows.items[recount.windows.count++] = (struct cut_window){
				&window->accounts, window->first_cell,
				window->first_cell + window->cell_count, &moves[i]};
	}
	if (recount.windows.count)
		recount_windows(&recount);
	add_up(profile, moves);
	VEC_FREE(&recount.windows);
	VEC_FREE(&recount.touched);
	return has_room;
}
