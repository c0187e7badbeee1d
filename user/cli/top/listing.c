#include "cli/top/listing.h"

#include "util/basics.h"

static void forget_durations(struct listing *listing)
{
	if (listing->durations)
		durations_free(TAKE(listing->durations), listing->named->frames.count);
}

void listing_clear(struct listing *listing)
{
	forget_durations(listing);
	for (size_t i = 0; i < PANE_COUNT; i++)
		VEC_FREE(&listing->panes[i].rows);
	named_profile_free(listing->named);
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

	return row ? &listing->named->frames.items[row->frame] : NULL;
}

/* `wanted` may be NULL, or a frame of an earlier profile. Gives the first row if it is not there.
 */
static size_t find_row(const struct listing *listing, enum pane_id id,
		       const struct named_frame *wanted)
{
	const function_totals *rows = &listing->panes[id].rows;

	for (size_t i = 0; wanted && i < rows->count; i++) {
		const struct named_frame *frame =
			&listing->named->frames.items[rows->items[i].frame];

		if (equals(frame->name, wanted->name) && equals(frame->owner, wanted->owner) &&
		    frame->role == wanted->role)
			return i;
	}
	return 0;
}

static int largest_total_first(const void *left, const void *right)
{
	const struct function_total *a = left, *b = right;

	if (a->total != b->total)
		return COMPARE(b->total, a->total);
	return a->self != b->self ? COMPARE(a->self, b->self) : COMPARE(a->frame, b->frame);
}

static bool list_functions(struct listing *listing, const struct named_frame *wanted,
			   struct error *err)
{
	struct pane *pane = &listing->panes[PANE_FUNCTIONS];
	size_t kept = 0;

	if (!functions_hottest(listing->named, &pane->rows, err))
		return false;
	VEC_FOR_EACH(row, &pane->rows) {
		const struct named_frame *frame = &listing->named->frames.items[row->frame];

		if (strcasestr(frame->name, listing->filter) ||
		    strcasestr(frame->owner, listing->filter))
			pane->rows.items[kept++] = *row;
	}
	pane->rows.count = kept;
	if (listing->by_total)
		VEC_SORT(&pane->rows, largest_total_first);
	pane->cursor = listing->has_chosen ? find_row(listing, PANE_FUNCTIONS, wanted) : 0;
	return true;
}

static bool list_calls(struct listing *listing, struct error *err)
{
	const struct function_total *chosen = pane_selected(&listing->panes[PANE_FUNCTIONS]);
	struct pane *callers = &listing->panes[PANE_CALLERS];
	struct pane *callees = &listing->panes[PANE_CALLEES];

	callers->rows.count = callers->cursor = callees->rows.count = callees->cursor = 0;
	return !chosen || (functions_callers(listing->named, chosen->frame, &callers->rows, err) &&
			   functions_callees(listing->named, chosen->frame, &callees->rows, err));
}

bool listing_show(struct listing *listing, struct profile *profile, const struct naming *naming,
		  struct error *err)
{
	const struct named_frame *function = frame_at_cursor(listing, PANE_FUNCTIONS);
	const struct named_frame *active = frame_at_cursor(listing, listing->active);
	/* Freed only on return, because the two frames above point into them. */
	AUTO(profile_free) struct profile *earlier = listing->profile;
	AUTO(named_profile_free) struct named_profile *earlier_named = listing->named;

	forget_durations(listing);
	listing->profile = profile;
	listing->named = named_profile_new(profile, NULL, naming, err);
	if (!listing->named || !list_functions(listing, function, err) || !list_calls(listing, err))
		return false;
	if (listing->named->durations &&
	    !(listing->durations = functions_durations(listing->named)))
		return error_no_memory(err);
	if (listing->active != PANE_FUNCTIONS)
		listing->panes[listing->active].cursor = find_row(listing, listing->active, active);
	return true;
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
	listing->has_chosen = true;
	listing->filter[0] = '\0';
	return list_functions(listing, wanted, err) && list_calls(listing, err);
}
