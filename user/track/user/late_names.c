#include "track/user/late_names.h"

bool late_names_note(late_names *names, location_id id, const struct user_mapping *mapping,
		     struct time_span span, bool may_change)
{
	while (names->count <= id)
		if (!VEC_PUSH(names, (struct late_name){0}))
			return false;

	struct late_name *late = &names->items[id];

	if (!may_change || (late->backing && late->backing != mapping->backing))
		late->is_shared = true;
	else if (late->backing)
		late->span = (struct time_span){MIN(late->span.first_ns, span.first_ns),
						MAX(late->span.last_ns, span.last_ns)};
	else
		*late = (struct late_name){backing_hold(mapping->backing), span, late->hits,
					   mapping->is_inherited, late->is_shared};
	return true;
}

void late_names_count(late_names *names, const location_id *locations, size_t depth, uint64_t hits)
{
	for (size_t i = 0; i < depth; i++)
		if (locations[i] < names->count)
			names->items[locations[i]].hits += hits;
}

static void look_again(const struct late_name *late, struct profile *profile, location_id id)
{
	struct profile_location location = *profile_location(profile, id);
	__u64 *unknown_frames = &profile->accounts.unknown_frames;
	bool is_return = location.flags & LOCATION_RETURN,
	     was_named = location.flags & LOCATION_NAMED;
	struct jit_match match = generated_names_find(late->backing, location.address - is_return,
						      late->span, late->is_inherited)
					 .match;

	if (match.name && equals(match.name, profile_string(profile, location.function)))
		return;
	if (match.name && !late->is_shared) {
		location.function = profile_add_string(profile, match.name);
		location.offset = match.offset + is_return;
		location.flags |= LOCATION_NAMED;
		*unknown_frames -= was_named ? 0 : MIN(late->hits, *unknown_frames);
	} else if (was_named && (match.name || match.is_replaced)) {
		location.function = profile_add_string(profile, PROFILE_AMBIGUOUS);
		location.offset = 0;
		location.flags &= ~(uint32_t)LOCATION_NAMED;
		*unknown_frames += late->hits;
	} else {
		return;
	}
	profile_replace_location(profile, id, &location);
}

uint64_t late_names_apply(const late_names *names, struct profile *profile)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC), unnamed = 0;

	VEC_FOR_EACH(late, names) {
		for (const struct backing *writer = late->backing; writer;
		     writer = writer->heritage.parent)
			if (writer->dump)
				dump_file_as_of(writer->dump, now);
		if (!late->backing)
			continue;

		location_id id = (location_id)(late - names->items);

		look_again(late, profile, id);
		unnamed += profile_location(profile, id)->flags & LOCATION_NAMED ? 0 : late->hits;
	}
	return unnamed;
}

void late_names_clear(late_names *names)
{
	VEC_FOR_EACH(late, names)
		backing_release(late->backing);
	VEC_FREE(names);
}
