#include "cli/top/listing.h"

#include "util/basics.h"

static void forget_durations(struct listing *listing)
{
	if (listing->durations)
		durations_free(TAKE(listing->durations), listing->part.frames.count);
}

void listing_clear(struct listing *listing)
{
	forget_durations(listing);
	for (size_t i = 0; i < PANE_COUNT; i++)
		VEC_FREE(&listing->panes[i].rows);
	named_profile_free(listing->whole);
	profile_free(listing->profile);
	*listing = (struct listing){0};
}

const struct function_total *pane_selected(const struct pane *pane)
{
	return pane->cursor < pane->rows.count ? &pane->rows.items[pane->cursor] : NULL;
}

static const struct named_frame *frame_at_cursor(const struct listing *listing, enum pane_id id)
{
	const struct function_total *row = pane_selected(&listing->panes[id]);

	return row ? &listing->part.frames.items[row->frame] : NULL;
}

/* `wanted` may be NULL, or a frame of an earlier profile. Gives the first row if it is not there.
 */
static size_t find_row(const struct listing *listing, enum pane_id id,
		       const struct named_frame *wanted)
{
	const function_totals *rows = &listing->panes[id].rows;
	enum row_kind kind = id == PANE_FUNCTIONS ? listing->rows : ROWS_FUNCTION;

	for (size_t i = 0; wanted && i < rows->count; i++) {
		const struct named_frame *frame = &listing->part.frames.items[rows->items[i].frame];

		if (equals(row_name(frame, kind), row_name(wanted, kind)) &&
		    equals(frame->owner, wanted->owner) &&
		    (frame->role == wanted->role || kind == ROWS_MODULE))
			return i;
	}
	return 0;
}

static bool list_functions(struct listing *listing, const struct named_frame *wanted,
			   struct error *err)
{
	struct pane *pane = &listing->panes[PANE_FUNCTIONS];
	size_t kept = 0;

	if (!functions_rows(&listing->part, listing->rows, &pane->rows, err))
		return false;
	VEC_FOR_EACH(row, &pane->rows) {
		const struct named_frame *frame = &listing->part.frames.items[row->frame];

		if (strcasestr(row_name(frame, listing->rows), listing->filter) ||
		    strcasestr(frame->owner, listing->filter))
			pane->rows.items[kept++] = *row;
	}
	pane->rows.count = kept;
	if (listing->by_total)
		functions_sort_by_total(&pane->rows);
	pane->cursor = listing->has_chosen ? find_row(listing, PANE_FUNCTIONS, wanted) : 0;
	return true;
}

static bool list_calls(struct listing *listing, struct error *err)
{
	const struct function_total *chosen = pane_selected(&listing->panes[PANE_FUNCTIONS]);
	struct pane *callers = &listing->panes[PANE_CALLERS];
	struct pane *callees = &listing->panes[PANE_CALLEES];

	callers->rows.count = callers->cursor = callees->rows.count = callees->cursor = 0;
	if (chosen && !rows_are_frames(listing->rows))
		return functions_within(&listing->part, listing->rows, chosen->frame,
					&callees->rows, err);
	return !chosen || (functions_callers(&listing->part, chosen->frame, &callers->rows, err) &&
			   functions_callees(&listing->part, chosen->frame, &callees->rows, err));
}

static bool has_durations(const struct named_profile *part)
{
	for (size_t i = 0; part->durations && i < part->stacks.count; i++)
		if (part->durations[i].count)
			return true;
	return false;
}

static bool show_measure(struct listing *listing, const struct named_frame *function,
			 struct error *err)
{
	listing->measure = 0;
	for (size_t i = 0; *listing->chosen_measure && i < listing->whole->measures.list.count; i++)
		if (equals(listing->whole->measures.list.items[i].name, listing->chosen_measure))
			listing->measure = i;
	listing->part = named_part(listing->whole, listing->measure);
	if (!list_functions(listing, function, err) || !list_calls(listing, err))
		return false;
	if (!has_durations(&listing->part))
		return true;
	listing->durations = functions_durations(&listing->part);
	return listing->durations || error_no_memory(err);
}

bool listing_show(struct listing *listing, struct profile *profile, const struct naming *naming,
		  struct error *err)
{
	const struct named_frame *function = frame_at_cursor(listing, PANE_FUNCTIONS);
	const struct named_frame *active = frame_at_cursor(listing, listing->active);
	struct naming for_rows = naming_for_rows(*naming);
	/* Freed only on return, because the two frames above point into them. */
	AUTO(profile_free) struct profile *earlier = listing->profile;
	AUTO(named_profile_free) struct named_profile *earlier_named = listing->whole;

	forget_durations(listing);
	listing->profile = profile;
	listing->whole = named_profile_new(profile, NULL, &for_rows, err);
	if (!listing->whole || !show_measure(listing, function, err))
		return false;
	if (listing->active != PANE_FUNCTIONS)
		listing->panes[listing->active].cursor = find_row(listing, listing->active, active);
	return true;
}

bool listing_next_measure(struct listing *listing, struct error *err)
{
	const struct measure *measures = listing->whole->measures.list.items;
	size_t count = listing->whole->measures.list.count, next = (listing->measure + 1) % count;

	/* Those that have not occurred are passed over. */
	while (next != listing->measure && !measures[next].stack_count)
		next = (next + 1) % count;
	memcpy(listing->chosen_measure, measures[next].name, MEASURE_NAME_SIZE);
	forget_durations(listing);
	return show_measure(listing, frame_at_cursor(listing, PANE_FUNCTIONS), err);
}

enum row_kind rows_after(enum row_kind rows)
{
	if (rows_are_frames(rows))
		return ROWS_THREAD;
	return rows == ROWS_THREAD ? ROWS_MODULE : ROWS_FUNCTION;
}

bool listing_next_rows(struct listing *listing, struct error *err)
{
	listing->rows = rows_after(listing->rows);
	listing->active = PANE_FUNCTIONS;
	listing->has_chosen = false;
	listing->filter[0] = '\0';
	return listing_rearrange(listing, err);
}

bool listing_rearrange(struct listing *listing, struct error *err)
{
	return list_functions(listing, frame_at_cursor(listing, PANE_FUNCTIONS), err) &&
	       list_calls(listing, err);
}

bool listing_move(struct listing *listing, long rows, struct error *err)
{
	struct pane *pane = &listing->panes[listing->active];
	long last = (long)pane->rows.count - 1;

	pane->cursor = (size_t)MAX(0, MIN((long)pane->cursor + rows, last));
	listing->has_chosen = true;
	return listing->active != PANE_FUNCTIONS || list_calls(listing, err);
}

bool listing_follow(struct listing *listing, struct error *err)
{
	const struct named_frame *wanted = frame_at_cursor(listing, listing->active);

	if (!wanted || wanted->role == ROLE_LABEL)
		return true;
	if (!rows_are_frames(listing->rows)) {
		listing->rows = ROWS_FUNCTION;
		listing->active = PANE_FUNCTIONS;
	}
	listing->has_chosen = true;
	listing->filter[0] = '\0';
	return list_functions(listing, wanted, err) && list_calls(listing, err);
}
