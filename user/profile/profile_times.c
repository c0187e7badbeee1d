#include "profile/profile_times.h"

#include "util/basics.h"

struct unix_span timeline_extent(const struct profile *profile)
{
	const struct profile_origin *origin = &profile->origin;
	struct unix_span extent = {UINT64_MAX, 0};

	if (!profile->timeline.windows.count)
		return (struct unix_span){
			origin->start_unix_ns,
			add_saturating(origin->start_unix_ns, origin->duration_ns)};
	VEC_FOR_EACH(window, &profile->timeline.windows) {
		extent.from_ns = MIN(extent.from_ns, window->start_unix_ns);
		extent.until_ns = MAX(extent.until_ns, window->start_unix_ns + window->duration_ns);
	}
	return extent;
}

const struct profile_accounts *timeline_accounts(const struct profile *profile,
						 const struct time_window *window)
{
	return profile->timeline.windows.count > 1 ? &window->accounts : &profile->accounts;
}

const struct cells *timeline_merged_cells(const struct profile *from, uint32_t sample,
					  uint32_t shift, struct merged_cells *storage)
{
	struct sample_values values = profile_values(from, sample);

	storage->cells = values.cells ? *values.cells
				      : (struct cells){storage->room, 0, sizeof(storage->room)};
	if (!from->timeline.windows.count)
		cells_add(&storage->cells, (struct cell_run){0, 1, values.weight, values.hits});
	storage->cells.shift = shift;
	return &storage->cells;
}

static struct time_window window_of(const struct profile_origin *origin)
{
	return (struct time_window){origin->start_unix_ns, MIN(origin->duration_ns, INT64_MAX)};
}

static struct cell_run left_out_of(const struct profile *profile, uint32_t cell)
{
	return (struct cell_run){cell, 1, profile->accounts.filtered_weight};
}

bool timeline_spell_out(struct profile *profile)
{
	struct timeline *timeline = &profile->timeline;

	if (timeline->windows.count)
		return true;
	if (!timeline_add_window(timeline, window_of(&profile->origin)))
		return false;
	for (uint32_t i = 0; i < profile_sample_count(profile); i++) {
		struct sample_values values = profile_values(profile, i);
		uint8_t room[CELLS_LONGEST_RUN];
		struct cells cells = {room, 0, sizeof(room)};

		cells_add(&cells, (struct cell_run){0, 1, values.weight, values.hits});
		if (!timeline_add_cells(timeline, i, &cells))
			return false;
	}
	return cells_add(&timeline->left_out, left_out_of(profile, 0));
}

static bool has_times(const struct profile *profile)
{
	return !profile->timeline.is_forgotten &&
	       (profile->origin.start_unix_ns || profile->timeline.windows.count);
}

/* The reasons for losses become strings of `into`. */
static bool copy_accounts(struct profile *into, struct profile_accounts *copy,
			  const struct profile *from, const struct profile_accounts *accounts)
{
	memcpy(copy->counts, accounts->counts, sizeof(copy->counts));
	VEC_FOR_EACH(loss, &accounts->losses) {
		string_id reason = profile_add_string(into, profile_string(from, loss->reason));

		if (!VEC_PUSH(&copy->losses, (struct profile_loss){reason, loss->events}))
			return false;
	}
	return true;
}

static bool copy_window(struct profile *into, const struct profile *from, struct time_window window,
			const struct profile_accounts *accounts)
{
	struct timeline *timeline = &into->timeline;
	bool is_only = !timeline->windows.count && from->timeline.windows.count <= 1;

	window.accounts = (struct profile_accounts){0};
	return timeline_add_window(timeline, window) &&
	       (is_only ||
		copy_accounts(into, &timeline->windows.items[timeline->windows.count - 1].accounts,
			      from, accounts));
}

static bool copy_windows(struct profile *into, const struct profile *from, uint32_t shift)
{
	struct cells left_out = from->timeline.left_out;

	if (!from->timeline.windows.count)
		return copy_window(into, from, window_of(&from->origin), &from->accounts) &&
		       cells_add(&into->timeline.left_out, left_out_of(from, shift));
	VEC_FOR_EACH(window, &from->timeline.windows)
		if (!copy_window(into, from, *window, timeline_accounts(from, window)))
			return false;
	left_out.shift = shift;
	return cells_append(&into->timeline.left_out, &left_out);
}

static bool is_empty(const struct profile *profile)
{
	return !profile->origin.start_unix_ns && !profile_sample_count(profile) &&
	       !profile->timeline.windows.count;
}

bool timeline_merge_windows(struct profile *into, const struct profile *from, uint32_t *shift)
{
	struct timeline *timeline = &into->timeline;

	*shift = 0;
	if (timeline->is_forgotten || is_empty(from))
		return true;
	if (is_empty(into)) {
		timeline->is_forgotten = from->timeline.is_forgotten;
		return !from->timeline.windows.count || copy_windows(into, from, 0);
	}
	if (!has_times(into) || !has_times(from) ||
	    timeline_cell_count(timeline) >=
		    TIMELINE_MOST_CELLS - timeline_cell_count(&from->timeline)) {
		timeline_forget(timeline);
		return true;
	}
	if (!timeline_spell_out(into) ||
	    (timeline->windows.count == 1 &&
	     !copy_accounts(into, &timeline->windows.items->accounts, into, &into->accounts)))
		return false;
	*shift = timeline_cell_count(timeline);
	return copy_windows(into, from, *shift);
}
