#include "profile/cut.h"

#include "profile/cut_accounts.h"
#include "profile/levels.h"
#include "profile/merge.h"
#include "profile/profile_times.h"
#include "util/basics.h"

/* Windows end a moment after round times. A range that misses an end by so little still fits. */
#define SLACK_NS (20 * NS_PER_MS)
#define SLACK_SHARE 100

typedef VEC(struct cell_move) move_list;

bool profile_can_be_cut(const struct profile *profile)
{
	return profile->timeline.windows.count ||
	       (profile->origin.start_unix_ns && !profile->timeline.is_forgotten);
}

static uint32_t cells_before(const struct time_window *window, uint64_t unix_ns)
{
	uint32_t low = 0, high = window->cell_count;

	while (low < high) {
		uint32_t index = low + (high - low) / 2;
		struct unix_span cell = window_cell_time(window, index);

		if (cell.from_ns + (cell.until_ns - cell.from_ns) / 2 < unix_ns)
			low = index + 1;
		else
			high = index;
	}
	return low;
}

static void note_split(const struct time_window *window, struct unix_span range, bool is_kept,
		       struct cut_outcome *outcome)
{
	struct unix_span whole = {window->start_unix_ns,
				  window->start_unix_ns + window->duration_ns};
	uint64_t from = MAX(whole.from_ns, range.from_ns),
		 until = MIN(whole.until_ns, range.until_ns);
	uint64_t inside = until - MIN(from, until);
	struct split_windows *split = is_kept ? &outcome->taken_whole : &outcome->left_out;

	if ((is_kept ? window->duration_ns - inside : inside) >
		    MAX(SLACK_NS, window->duration_ns / SLACK_SHARE) &&
	    !split->count++)
		split->first = whole;
}

/* A move for each window, which is empty if none of its cells stays. */
static bool choose_cells(const struct timeline *timeline, struct unix_span range, move_list *moves,
			 struct cut_outcome *outcome)
{
	uint32_t kept = 0;

	VEC_FOR_EACH(window, &timeline->windows) {
		uint32_t from = cells_before(window, range.from_ns);
		uint32_t until = cells_before(window, range.until_ns);

		if (!VEC_PUSH(moves, (struct cell_move){window->first_cell + from,
							window->first_cell + until, kept, 1}))
			return false;
		kept += until - from;
		outcome->windows++;
		outcome->windows_kept += from < until;
		if (!window->cell_ns)
			note_split(window, range, from < until, outcome);
	}
	return true;
}

static void narrow(struct time_window *window, const struct cell_move *move)
{
	uint32_t first = move->from - window->first_cell, count = move->until - move->from;
	uint64_t from_ns = window_cell_time(window, first).from_ns;

	window->duration_ns = window_cell_time(window, first + count - 1).until_ns - from_ns;
	window->early_ns -= MIN(window->early_ns, from_ns - window->start_unix_ns);
	window->early_ns = MIN(window->early_ns, window->duration_ns);
	window->lead_ns = first ? 0 : window->lead_ns;
	window->start_unix_ns = from_ns;
	window->first_cell = move->to;
	window->cell_count = count;
}

static void keep_windows(struct profile *profile, const struct cell_move *moves)
{
	struct timeline *timeline = &profile->timeline;
	struct profile_origin *origin = &profile->origin;
	size_t kept = 0;

	origin->start_unix_ns = UINT64_MAX;
	origin->duration_ns = 0;
	VEC_FOR_EACH(window, &timeline->windows) {
		const struct cell_move *move = moves++;

		if (move->from == move->until) {
			VEC_FREE(&window->accounts.losses);
			continue;
		}
		narrow(window, move);
		origin->start_unix_ns =
			MIN(origin->start_unix_ns, window->start_unix_ns + window->early_ns);
		origin->duration_ns =
			add_saturating(origin->duration_ns, window->duration_ns - window->early_ns);
		timeline->windows.items[kept++] = *window;
	}
	timeline->windows.count = kept;
}

/* Durations are kept by sample, not by cell. They hold only if all of its hits stay, or none. */
static void keep_values(struct profile *profile, uint32_t index, struct cell_totals kept)
{
	struct sample_counts *counts = &profile->values.items[index];

	if (profile_values(profile, index).durations && kept.hits != counts->hits) {
		durations_clear(&profile->durations.items[index]);
		profile->events.items[profile_sample(profile, index)->event].lacks_durations |=
			kept.hits > 0;
	}
	*counts = (struct sample_counts){kept.weight, kept.hits};
}

/* A copy without the samples that have nothing left, and so without their frames. */
static struct profile *what_is_left(struct profile *profile, struct error *err)
{
	AUTO_FREE bool *stays = calloc(profile_sample_count(profile) + 1, sizeof(*stays));
	AUTO(profile_free) struct profile *left = profile_new(err);

	if (!stays || !left) {
		error_no_memory(err);
		return NULL;
	}
	for (uint32_t i = 0; i < profile_sample_count(profile); i++) {
		struct cell_totals kept = cells_total(profile_values(profile, i).cells);

		keep_values(profile, i, kept);
		stays[i] = kept.weight || kept.hits;
	}
	profile->accounts.filtered_weight = cells_total(&profile->timeline.left_out).weight;
	return profile_merge(left, profile, stays, err) ? TAKE(left) : NULL;
}

bool profile_cut(struct profile **profile, struct unix_span range, struct cut_outcome *outcome,
		 struct error *err)
{
	struct timeline *timeline = &(*profile)->timeline;
	AUTO_VEC move_list moves = {0};

	if (!timeline_spell_out(*profile) || !choose_cells(timeline, range, &moves, outcome) ||
	    !moves.count)
		return error_no_memory(err);

	const struct cell_move *last = &moves.items[moves.count - 1];
	uint32_t kept = last->to + last->until - last->from;

	if (kept == timeline_cell_count(timeline))
		return true;

	AUTO(profile_free) struct profile *whole = TAKE(*profile);

	if (!kept)
		return true;
	levels_note_times(whole);
	if (range.until_ns <= whole->origin.start_unix_ns + TIMELINE_CELL_NS / 2)
		levels_leave_out(whole);
	if (!cut_accounts(whole, moves.items) ||
	    !timeline_move_cells(timeline, moves.items, moves.count))
		return error_no_memory(err);
	keep_windows(whole, moves.items);
	*profile = profile_check(whole, err) ? what_is_left(whole, err) : NULL;
	return *profile;
}
