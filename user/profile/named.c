#include "profile/named.h"

#include "profile/unnamed.h"
#include "util/basics.h"

#define MIXED_UNIT "events"

struct named_storage {
	struct frame_set set;
	frame_list stack_frames; /* every stack's, end to end */
	/* The profile's own, for each stack before the sort; empty where none are kept. */
	VEC(const struct durations *) sample_durations;
};

/* A run of `expansion.frames`. */
struct frame_run {
	uint32_t first, count;
};

/* Names each location of a profile, and each combination of labels, only once. */
struct expansion {
	const struct profile *profile;
	struct named_storage *storage;
	bool with_event;
	frame_list frames;
	struct frame_run *of_location;
	struct intern label_sets;
	VEC(struct frame_run) of_label_set;
};

static struct frame_run run_since(const struct expansion *expansion, size_t first)
{
	return (struct frame_run){(uint32_t)first, (uint32_t)(expansion->frames.count - first)};
}

static bool append_run(struct expansion *expansion, struct frame_run run)
{
	frame_list *frames = &expansion->storage->stack_frames;

	if (!VEC_RESERVE(frames, frames->count + run.count))
		return false;
	for (uint32_t i = 0; i < run.count; i++)
		frames->items[frames->count++] = expansion->frames.items[run.first + i];
	return true;
}

static bool append_location(struct expansion *expansion, location_id id)
{
	struct frame_run *run = &expansion->of_location[id];
	size_t first = expansion->frames.count;

	if (!run->count) {
		if (!frame_set_add_location(&expansion->storage->set, expansion->profile, id,
					    &expansion->frames))
			return false;
		*run = run_since(expansion, first);
	}
	return append_run(expansion, *run);
}

static bool append_labels(struct expansion *expansion, struct profile_sample labels)
{
	size_t first = expansion->frames.count;

	memset(labels.parts, 0, sizeof(labels.parts));

	uint32_t id = intern_add(&expansion->label_sets, &labels, sizeof(labels));

	if (id == INTERN_NONE)
		return false;
	if (id == expansion->of_label_set.count &&
	    !(frame_set_add_labels(&expansion->storage->set, expansion->profile, &labels,
				   expansion->with_event, &expansion->frames) &&
	      VEC_PUSH(&expansion->of_label_set, run_since(expansion, first))))
		return false;
	return append_run(expansion, expansion->of_label_set.items[id]);
}

static bool append_sample(struct expansion *expansion, const struct profile_sample *sample)
{
	bool is_empty = !sample_has_thread(sample);

	if (!append_labels(expansion, *sample))
		return false;
	for (enum stack_part part = 0; part < STACK_PARTS; part++) {
		size_t depth;
		const location_id *locations =
			profile_stack(expansion->profile, sample->parts[part], &depth);

		is_empty = is_empty && !depth;
		for (size_t i = 0; i < depth; i++)
			if (!append_location(expansion, locations[i]))
				return false;
	}
	return !is_empty || append_location(expansion, 0);
}

static bool add_samples(struct named_profile *named, struct expansion *expansion, bool is_baseline)
{
	const frame_list *frames = &named->storage->stack_frames;
	uint64_t *total = is_baseline ? &named->baseline_total : &named->total;
	const uint32_t *measures =
		is_baseline ? named->measures.of_baseline_event : named->measures.of_event;
	bool is_timed = !named->is_comparison && expansion->profile->durations.count;

	for (uint32_t i = 0; i < profile_sample_count(expansion->profile); i++) {
		struct sample_values values = profile_values(expansion->profile, i);
		uint64_t value = named->storage->set.naming.by_hits ? values.hits : values.weight;
		size_t first = frames->count;

		if (named->stack_of_sample)
			named->stack_of_sample[i] = value ? named->stacks.count : NO_STACK;
		/* Hits too short to weigh anything still count in a stack that others share. */
		if (!value && !(is_timed && values.durations))
			continue;
		if (is_timed && !VEC_PUSH(&named->storage->sample_durations, values.durations))
			return false;
		if (!append_sample(expansion, profile_sample(expansion->profile, i)))
			return false;
		if (named->measures.list.count > 1)
			named->frames.items[frames->items[first]].measure =
				measures[profile_sample(expansion->profile, i)->event];

		struct named_stack stack = {.depth = (uint32_t)(frames->count - first),
					    .value = is_baseline ? 0 : value,
					    .baseline = is_baseline ? value : 0};

		if (!VEC_PUSH(&named->stacks, stack))
			return false;
		*total = add_saturating(*total, value);
	}
	return true;
}

static bool add_profile(struct named_profile *named, const struct profile *profile, bool with_event,
			bool is_baseline)
{
	AUTO_FREE struct frame_run *runs = calloc(profile_location_count(profile), sizeof(*runs));
	struct expansion expansion = {profile, named->storage, with_event, .of_location = runs};
	bool added = runs && add_samples(named, &expansion, is_baseline);

	VEC_FREE(&expansion.frames);
	VEC_FREE(&expansion.of_label_set);
	intern_clear(&expansion.label_sets);
	return added;
}

static int order_frames(uint32_t left, uint32_t right, const void *frames)
{
	const struct named_frame *a = (const struct named_frame *)frames + left;
	const struct named_frame *b = (const struct named_frame *)frames + right;
	int order = COMPARE(a->measure, b->measure);

	if (!order)
		order = strcmp(a->name, b->name);
	if (!order)
		order = strcmp(a->owner, b->owner);
	if (!order)
		order = COMPARE(a->kind, b->kind);
	return order ? order : COMPARE(a->role, b->role);
}

/* `places` has each sample's stack. Then drops the stacks that have no value. */
static bool gather_durations(struct named_profile *named, const size_t *places)
{
	const struct named_storage *storage = named->storage;
	size_t kept = 0;

	named->durations = calloc(named->stacks.count + 1, sizeof(*named->durations));
	if (!named->durations)
		return false;
	for (size_t i = 0; i < storage->sample_durations.count; i++)
		if (named->stacks.items[places[i]].value &&
		    !durations_add(&named->durations[places[i]],
				   storage->sample_durations.items[i]))
			return false;
	for (size_t i = 0; i < named->stacks.count; i++) {
		if (!named->stacks.items[i].value)
			continue;
		named->durations[kept] = named->durations[i];
		named->stacks.items[kept++] = named->stacks.items[i];
	}
	named->stacks.count = kept;
	return true;
}

/* Follows each sample's stack through the sort, and past the stacks that will be dropped. */
static bool follow_samples(struct named_profile *named, const size_t *places, uint32_t samples)
{
	AUTO_FREE size_t *kept_before = calloc(named->stacks.count + 1, sizeof(*kept_before));

	if (!kept_before)
		return false;
	for (size_t i = 0; i < named->stacks.count; i++)
		kept_before[i + 1] = kept_before[i] + (named->stacks.items[i].value > 0);
	for (size_t *stack = named->stack_of_sample; samples--; stack++)
		if (*stack != NO_STACK)
			*stack = kept_before[places[*stack]];
	return true;
}

static bool sort_stacks(struct named_profile *named, uint32_t samples)
{
	size_t timed = named->storage->sample_durations.count;
	bool needs_places = timed || named->stack_of_sample;
	AUTO_FREE size_t *places =
		needs_places ? calloc(named->stacks.count + 1, sizeof(*places)) : NULL;
	AUTO_FREE uint32_t *ranks =
		ranks_new(named->frames.count, order_frames, named->frames.items);
	const uint32_t *frames = named->storage->stack_frames.items;

	if (!ranks || (needs_places && !places))
		return false;
	/* The array of frames has stopped growing, so pointers into it now stay valid. */
	VEC_FOR_EACH(stack, &named->stacks) {
		stack->frames = frames;
		frames += stack->depth;
	}

	AUTO_FREE struct named_stack *unsorted = named->stacks.items;

	named->stacks.items = stacks_sorted(unsorted, &named->stacks.count,
					    (struct frame_ranks){ranks, ranks}, places);
	named->stacks.capacity = named->stacks.count;
	return named->stacks.items &&
	       (!places || !named->stack_of_sample || follow_samples(named, places, samples)) &&
	       (!timed || gather_durations(named, places));
}

static void find_stacks_of_measures(struct named_profile *named)
{
	for (size_t i = 0; i < named->stacks.count; i++) {
		uint32_t root = named->stacks.items[i].frames[0];
		struct measure *measure =
			&named->measures.list.items[named->frames.items[root].measure];

		if (!measure->stack_count++)
			measure->first_stack = i;
	}
}

static enum frame_identity identity_for(const struct profile *profile,
					const struct profile *baseline, enum row_kind rows)
{
	if (has_bare_names(profile) || (baseline && has_bare_names(baseline)))
		return IDENTITY_NAME_ONLY;
	return baseline && rows != ROWS_MODULE ? IDENTITY_WITHOUT_OWNER : IDENTITY_WITH_OWNER;
}

static const char *unit_of(const struct profile *profile)
{
	VEC_FOR_EACH(event, &profile->events)
		if (event->unit != profile->events.items[0].unit)
			return MIXED_UNIT;
	return profile->events.count ? profile_string(profile, profile->events.items[0].unit)
				     : MIXED_UNIT;
}

static bool note_only_event(struct named_profile *named, const struct profile *profile)
{
	string_id name = 0;

	VEC_FOR_EACH(event, &profile->events)
		name = name ?: event->name;
	named->only_event =
		frame_set_keep(&named->storage->set, "%s", profile_string(profile, name));
	return named->only_event;
}

static bool fill(struct named_profile *named, const struct profile *profile,
		 const struct profile *baseline, const struct naming *naming)
{
	bool with_event = stacks_name_event(profile) || (baseline && stacks_name_event(baseline));
	uint32_t samples = profile_sample_count(profile);

	named->storage = calloc(1, sizeof(*named->storage));
	if (!named->storage)
		return false;
	if (!baseline && profile->timeline.windows.count &&
	    !(named->stack_of_sample = calloc(samples + 1, sizeof(*named->stack_of_sample))))
		return false;
	named->by_hits = naming->by_hits;
	named->storage->set = (struct frame_set){&named->frames, *naming,
						 identity_for(profile, baseline, naming->rows)};
	if (baseline && naming->unnamed_apart)
		named->storage->set.naming.unnamed_apart =
			unnamed_functions_match(profile, baseline);
	named->is_comparison = baseline != NULL;
	named->is_absolute = baseline && naming->is_absolute;
	if (!with_event && !note_only_event(named, profile))
		return false;
	named->unit = frame_set_keep(&named->storage->set, "%s",
				     naming->by_hits ? UNIT_HITS : unit_of(profile));
	return named->unit &&
	       measures_find(&named->measures, profile, baseline,
			     (struct measuring){naming->by_hits, naming->is_absolute}) &&
	       add_profile(named, profile, with_event, false) &&
	       (!baseline || add_profile(named, baseline, with_event, true)) &&
	       sort_stacks(named, samples);
}

struct named_profile *named_profile_new(const struct profile *profile,
					const struct profile *baseline, const struct naming *naming,
					struct error *err)
{
	AUTO(named_profile_free) struct named_profile *named = calloc(1, sizeof(*named));

	if (!named || !fill(named, profile, baseline, naming)) {
		error_no_memory(err);
		return NULL;
	}
	find_stacks_of_measures(named);
	return TAKE(named);
}

struct named_profile named_part(const struct named_profile *named, size_t measure)
{
	struct measure *chosen = &named->measures.list.items[measure];
	struct named_profile part = *named;

	part.measures = (struct measures){.list = {chosen, 1}, named->measures.of_event};
	part.measure = measure;
	part.stacks.items += chosen->first_stack;
	part.stacks.count = chosen->stack_count;
	if (part.durations)
		part.durations += chosen->first_stack;
	part.total = chosen->total;
	part.baseline_total = chosen->baseline_total;
	part.unit = chosen->unit;
	return part;
}

uint64_t scaled_baseline(const struct named_profile *part, uint64_t baseline)
{
	const struct measure *measure = part->measures.list.items;
	uint64_t after = part->is_absolute ? measure->duration_ns : measure->total;
	uint64_t before =
		part->is_absolute ? measure->baseline_duration_ns : measure->baseline_total;

	return after && before ? scale_rounded(baseline, after, before) : baseline;
}

void named_profile_free(struct named_profile *named)
{
	if (!named)
		return;
	if (named->storage) {
		frame_set_clear(&named->storage->set);
		VEC_FREE(&named->storage->stack_frames);
		VEC_FREE(&named->storage->sample_durations);
	}
	durations_free(named->durations, named->stacks.count);
	free(named->stack_of_sample);
	measures_clear(&named->measures);
	free(named->storage);
	VEC_FREE(&named->frames);
	VEC_FREE(&named->stacks);
	free(named);
}
