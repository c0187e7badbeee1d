#include "profile/levels.h"

#include "profile/merge.h"
#include "util/basics.h"

static const struct profile_event *first_level(const struct profile *profile)
{
	VEC_FOR_EACH(event, &profile->events)
		if (event->is_level)
			return event;
	return NULL;
}

static bool merge_some(struct profile *into, const struct profile *from, bool levels,
		       struct error *err)
{
	AUTO_FREE bool *wanted = calloc(profile_sample_count(from) + 1, sizeof(*wanted));

	if (!wanted)
		return error_no_memory(err);
	for (uint32_t i = 0; i < profile_sample_count(from); i++)
		wanted[i] = from->events.items[profile_sample(from, i)->event].is_level == levels;
	return profile_merge(into, from, wanted, err);
}

bool profile_merge_without_levels(struct profile *into, const struct profile *from,
				  struct error *err)
{
	return first_level(from) ? merge_some(into, from, false, err)
				 : profile_merge(into, from, NULL, err);
}

bool profile_merge_levels(struct profile *into, const struct profile *from, struct error *err)
{
	/* The origin, the accounts and the windows came with the other samples. */
	struct profile bare = *from;
	struct profile_origin origin = into->origin;
	size_t windows = MAX(into->timeline.windows.count, 1);

	bare.accounts = (struct profile_accounts){0};
	bare.timeline.left_out = (struct cells){0};
	if (first_level(from) && !merge_some(into, &bare, true, err))
		return false;
	into->origin = origin;
	timeline_mark_as_repeated(&into->timeline, windows);
	return true;
}

void latest_levels_clear(struct latest_levels *latest)
{
	VEC_FOR_EACH(profile, &latest->profiles)
		profile_free(*profile);
	VEC_FREE(&latest->profiles);
}

static bool have_same_source(const struct profile *a, const struct profile *b)
{
	return equals(profile_string(a, a->origin.host), profile_string(b, b->origin.host)) &&
	       equals(profile_string(a, a->origin.target), profile_string(b, b->origin.target));
}

void levels_note_times(struct profile *profile)
{
	VEC_FOR_EACH(event, &profile->events)
		if (event->is_level && !event->level_unix_ns)
			event->level_unix_ns = add_saturating(profile->origin.start_unix_ns,
							      profile->origin.duration_ns);
}

void levels_leave_out(struct profile *profile)
{
	for (uint32_t i = 0; i < profile->timeline.of_sample.count; i++)
		if (profile->events.items[profile_sample(profile, i)->event].is_level)
			cells_empty(&profile->timeline.of_sample.items[i]);
	/* Any other profile's are later. */
	VEC_FOR_EACH(event, &profile->events)
		event->level_unix_ns = event->is_level;
}

/* Takes over the profile. There is room for one more. */
static void keep_if_latest(struct latest_levels *latest, struct profile *profile)
{
	VEC_FOR_EACH(known, &latest->profiles) {
		if (!have_same_source(*known, profile))
			continue;

		bool is_later =
			first_level(profile)->level_unix_ns >= first_level(*known)->level_unix_ns;

		profile_free(is_later ? *known : profile);
		if (is_later)
			*known = profile;
		latest->superseded++;
		return;
	}
	latest->profiles.items[latest->profiles.count++] = profile;
}

bool latest_levels_take(struct latest_levels *latest, struct profile **profile, struct error *err)
{
	if (!first_level(*profile))
		return true;
	if (!VEC_RESERVE(&latest->profiles, latest->profiles.count + 1))
		return error_no_memory(err);
	levels_note_times(*profile);

	AUTO(profile_free) struct profile *rest = profile_new(err);

	if (!rest || !merge_some(rest, *profile, false, err))
		return false;
	keep_if_latest(latest, *profile);
	*profile = TAKE(rest);
	return true;
}

bool latest_levels_add_to(const struct latest_levels *latest, struct profile *into,
			  const struct warnings *warnings, struct error *err)
{
	VEC_FOR_EACH(profile, &latest->profiles)
		if (!profile_merge_levels(into, *profile, err))
			return false;
	if (latest->superseded)
		warnings_add(
			warnings,
			"%s does not add up over time, so only the latest profile of each host "
			"and target counts for it; 'kprobe-prof diff' shows what grew",
			profile_string(into, first_level(into)->name));
	return true;
}
