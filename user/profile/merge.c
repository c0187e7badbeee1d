#include "profile/merge.h"

#include "profile/profile_times.h"
#include "util/basics.h"

/* The arrays map an ID in `from` to its ID in `into`, which is 0 until it has been copied. */
struct merger {
	struct profile *into;
	const struct profile *from;
	uint32_t *strings, *locations, *stacks, *events;
	uint32_t cell_shift;
	const struct profile_sample *cuts; /* or NULL */
	VEC(location_id) frames;
	VEC(struct profile_line) lines;
};

static bool has_lines(const struct profile *profile, location_id id,
		      const struct profile_line *lines, size_t count)
{
	size_t known_count;
	const struct profile_line *known = profile_lines(profile, id, &known_count);

	return known_count == count &&
	       (!count || memcmp(known, lines, count * sizeof(*lines)) == 0);
}

location_id profile_merge_location(struct profile *profile, struct profile_location location,
				   const struct profile_line *lines, size_t count)
{
	uint32_t known = profile_location_count(profile);
	location_id id = profile_add_location(profile, &location);

	/*
	 * Another program's locations may have no address, and differ in their lines alone. Their
	 * offset means nothing, so it can keep them apart.
	 */
	while (id < known && !(location.flags & (LOCATION_NAMED | LOCATION_BOUNDED)) &&
	       !profile->out_of_memory && !has_lines(profile, id, lines, count)) {
		location.offset += known;
		id = profile_add_location(profile, &location);
	}
	if (count)
		profile_set_lines(profile, id, lines, count);
	return id;
}

static string_id copy_string(struct merger *merger, string_id id)
{
	if (!merger->strings[id])
		merger->strings[id] =
			profile_add_string(merger->into, profile_string(merger->from, id));
	return merger->strings[id];
}

static mapping_id copy_mapping(struct merger *merger, mapping_id id)
{
	struct profile_mapping mapping = *profile_mapping(merger->from, id);

	mapping.name = copy_string(merger, mapping.name);
	mapping.build_id = copy_string(merger, mapping.build_id);
	return profile_add_mapping(merger->into, &mapping);
}

static bool copy_location(struct merger *merger, location_id id)
{
	struct profile_location location = *profile_location(merger->from, id);
	size_t count;
	const struct profile_line *lines = profile_lines(merger->from, id, &count);

	if (!VEC_RESERVE(&merger->lines, count))
		return false;
	location.function = copy_string(merger, location.function);
	location.mapping = copy_mapping(merger, location.mapping);

	for (size_t i = 0; i < count; i++)
		merger->lines.items[i] =
			(struct profile_line){copy_string(merger, lines[i].function),
					      copy_string(merger, lines[i].file), lines[i].line};
	merger->locations[id] =
		profile_merge_location(merger->into, location, merger->lines.items, count);
	return true;
}

static bool copy_stack(struct merger *merger, uint32_t id)
{
	size_t depth;
	const location_id *frames = profile_stack(merger->from, id, &depth);

	if (!VEC_RESERVE(&merger->frames, depth))
		return false;
	for (size_t i = 0; i < depth; i++) {
		if (!merger->locations[frames[i]] && !copy_location(merger, frames[i]))
			return false;
		merger->frames.items[i] = merger->locations[frames[i]];
	}
	merger->stacks[id] = profile_add_stack(merger->into, merger->frames.items, depth);
	return true;
}

static void copy_values(struct merger *merger, uint32_t index, const struct profile_sample *sample)
{
	struct sample_values values = profile_values(merger->from, index);
	struct merged_cells cells;

	values.cells = timeline_merged_cells(merger->from, index, merger->cell_shift, &cells);
	profile_add_sample(merger->into, sample, values);
}

static bool copy_parts_and_labels(struct merger *merger, struct profile_sample *sample)
{
	for (stack_id *part = sample->parts; part < sample->parts + STACK_PARTS; part++) {
		if (*part && !merger->stacks[*part] && !copy_stack(merger, *part))
			return false;
		*part = merger->stacks[*part];
	}
	for (enum label label = 0; label < LABEL_KINDS; label++)
		if (label_kinds[label].is_text)
			sample->labels[label] = copy_string(merger, sample->labels[label]);
	return true;
}

static bool copy_samples(struct merger *merger, const bool *wanted)
{
	for (uint32_t i = 0; i < profile_sample_count(merger->from); i++) {
		struct profile_sample sample =
			merger->cuts ? merger->cuts[i] : *profile_sample(merger->from, i);

		if (wanted && !wanted[i])
			continue;
		if (!copy_parts_and_labels(merger, &sample))
			return false;
		sample.event = merger->events[sample.event];
		copy_values(merger, i, &sample);
	}
	return true;
}

static void mix_options(struct profile *into, string_id *ours, string_id theirs)
{
	if (*ours != theirs)
		*ours = profile_add_string(into, PROFILE_MIXED_OPTIONS);
}

static void copy_events(struct merger *merger)
{
	for (size_t i = 0; i < merger->from->events.count; i++) {
		struct profile_event event = merger->from->events.items[i];

		event.name = copy_string(merger, event.name);
		event.unit = copy_string(merger, event.unit);
		event.period_unit = copy_string(merger, event.period_unit);
		event.options = copy_string(merger, event.options);
		merger->events[i] = profile_add_event(merger->into, &event);
		if (merger->into->out_of_memory)
			return;

		struct profile_event *merged = &merger->into->events.items[merger->events[i]];

		if (merged->period != event.period || merged->period_unit != event.period_unit)
			merged->period = merged->period_unit = 0;
		mix_options(merger->into, &merged->options, event.options);
	}
}

static void add_accounts(struct profile *into, const struct profile *from)
{
	struct profile_accounts *sum = &into->accounts;
	const struct profile_accounts *more = &from->accounts;

	for (enum account account = 0; account < ACCOUNT_KINDS; account++)
		sum->counts[account] = add_saturating(sum->counts[account], more->counts[account]);
	VEC_FOR_EACH(loss, &more->losses)
		profile_add_loss(into, profile_string(from, loss->reason), loss->events);
}

static bool is_blank(const struct profile_origin *origin)
{
	return !origin->start_unix_ns && !origin->duration_ns && !origin->host &&
	       !origin->anchor_name;
}

static void keep_if_agreed(string_id *ours, string_id theirs)
{
	if (*ours != theirs)
		*ours = 0;
}

static void merge_origin(struct merger *merger)
{
	struct profile_origin *ours = &merger->into->origin, theirs = merger->from->origin;

	theirs.host = copy_string(merger, theirs.host);
	theirs.kernel_release = copy_string(merger, theirs.kernel_release);
	theirs.target = copy_string(merger, theirs.target);
	theirs.anchor_name = copy_string(merger, theirs.anchor_name);
	theirs.stack_options = copy_string(merger, theirs.stack_options);
	if (is_blank(ours)) {
		*ours = theirs;
		return;
	}
	if (is_blank(&theirs))
		return;
	keep_if_agreed(&ours->host, theirs.host);
	keep_if_agreed(&ours->kernel_release, theirs.kernel_release);
	keep_if_agreed(&ours->target, theirs.target);
	mix_options(merger->into, &ours->stack_options, theirs.stack_options);
	/* One boot's anchor would slide another boot's addresses to the wrong code. */
	if (ours->anchor_name != theirs.anchor_name ||
	    ours->anchor_address != theirs.anchor_address)
		ours->anchor_address = ours->anchor_name = 0;
	ours->start_unix_ns = MIN(ours->start_unix_ns, theirs.start_unix_ns);
	ours->duration_ns = add_saturating(ours->duration_ns, theirs.duration_ns);
}

static bool merger_open(struct merger *merger)
{
	const struct profile *from = merger->from;

	merger->strings = calloc(intern_count(&from->strings), sizeof(uint32_t));
	merger->locations = calloc(profile_location_count(from), sizeof(uint32_t));
	merger->stacks = calloc(intern_count(&from->stacks), sizeof(uint32_t));
	merger->events = calloc(from->events.count + 1, sizeof(uint32_t));
	return merger->strings && merger->locations && merger->stacks && merger->events;
}

static void merger_clear(struct merger *merger)
{
	free(merger->strings);
	free(merger->locations);
	free(merger->stacks);
	free(merger->events);
	VEC_FREE(&merger->frames);
	VEC_FREE(&merger->lines);
}

bool profile_adopt_samples(struct profile *into, const struct profile *from,
			   struct profile_sample *samples, size_t count, struct error *err)
{
	AUTO_CLEAR(merger_clear) struct merger merger = {into, from};
	bool copied = merger_open(&merger);

	for (size_t i = 0; copied && i < count; i++)
		copied = copy_parts_and_labels(&merger, &samples[i]);
	return copied ? profile_check(into, err) : error_no_memory(err);
}

static bool merge(struct profile *into, const struct profile *from, const bool *wanted,
		  const struct profile_sample *cuts, struct error *err)
{
	AUTO_CLEAR(merger_clear) struct merger merger = {into, from, .cuts = cuts};

	if (!merger_open(&merger) || !timeline_merge_windows(into, from, &merger.cell_shift))
		return error_no_memory(err);
	merge_origin(&merger);
	add_accounts(into, from);
	copy_events(&merger);
	for (size_t i = 0; i < profile_caution_count(from); i++)
		profile_add_caution(into, profile_string(from, from->cautions[i]));
	if (!copy_samples(&merger, wanted) || !timeline_limit(&into->timeline, TIMELINE_MOST_BYTES))
		return error_no_memory(err);
	return profile_check(into, err);
}

bool profile_merge(struct profile *into, const struct profile *from, const bool *wanted,
		   struct error *err)
{
	return merge(into, from, wanted, NULL, err);
}

bool profile_merge_cut(struct profile *into, const struct profile *from,
		       const struct profile_sample *cuts, struct error *err)
{
	return merge(into, from, NULL, cuts, err);
}

static bool had_stacks(const struct profile *profile)
{
	return profile_sample_count(profile) || profile->accounts.filtered_weight;
}

bool profile_lacks_accounts(const struct profile *profile)
{
	/* Only we record levels, and a window in which nothing happened still has their stacks. */
	VEC_FOR_EACH(event, &profile->events)
		if (event->is_level)
			return false;
	return had_stacks(profile) && !profile->accounts.seen;
}

bool profile_lacks_origin(const struct profile *profile)
{
	return had_stacks(profile) && is_blank(&profile->origin);
}

bool profile_forget_accounts(struct profile *profile)
{
	struct profile_accounts *accounts = &profile->accounts;
	bool had_any = accounts->seen;

	VEC_FOR_EACH(window, &profile->timeline.windows) {
		VEC_FREE(&window->accounts.losses);
		window->accounts = (struct profile_accounts){0};
	}
	VEC_FREE(&accounts->losses);
	*accounts = (struct profile_accounts){.filtered_weight = accounts->filtered_weight,
					      .filtered_unlike = accounts->filtered_unlike};
	return had_any;
}

bool profile_forget_origin(struct profile *profile)
{
	bool had_any = !is_blank(&profile->origin);

	profile->origin = (struct profile_origin){0};
	return had_any;
}
