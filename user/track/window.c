#include "track/window.h"

#include "collect/attachments.h"
#include "track/causes.h"
#include "track/units.h"
#include "util/basics.h"

#include <string.h>

/* Room for a kernel symbol, and some words. */
#define LONGEST_LEAF 600

bool window_begin(struct window *window, struct error *err)
{
	const struct collect_config *config = window->config;

	if (!window->spare_ns &&
	    !(window->spare_ns = calloc(config->events.count, sizeof(uint64_t))))
		return error_no_memory(err);
	window->profile = window->namer.profile = profile_new(err);
	if (!window->profile)
		return false;
	VEC_FOR_EACH(event, &config->events)
		if (!(event->traits & EVENT_CHOOSES))
			units_add_event(config, event, window->profile);
	window->profile->accounts.during_windows = !!config->during;
	window->namer.span_stacks = &window->span_stacks;
	span_stacks_end_window(&window->span_stacks);
	cgroup_labels_begin_window(&window->cgroups, config->split);
	watchers_use_profile(window->namer.watchers, window->profile);
	return profile_check(window->profile, err);
}

void window_clear(struct window *window)
{
	profile_free(TAKE(window->profile));
	cgroup_labels_clear(&window->cgroups);
	span_stacks_clear(&window->span_stacks);
	cells_clear(&window->times.cells);
	outstanding_clear(&window->outstanding);
	free(TAKE(window->spare_ns));
}

static struct sample_values values_of(struct window *window, uint32_t event, struct raw_values raw)
{
	const struct collect_config *config = window->config;

	if (event < config->events.count)
		raw.weight = units_convert(config, &config->events.items[event], raw.weight,
					   &window->spare_ns[event]);
	return (struct sample_values){.weight = raw.weight, .hits = raw.hits};
}

/* The result is how many of its hits have only a rough time. */
static uint64_t add_in_time(struct window *window, const struct profile_sample *sample,
			    const struct raw_sample *raw, struct sample_values values)
{
	const struct collect_config *config = window->config;
	bool is_time = sample->event < config->events.count &&
		       units_weigh_spans(config, &config->events.items[sample->event]);
	uint64_t rough_hits =
		hit_times_place(&window->times, window->profile, raw, is_time, &values);

	profile_add_sample(window->profile, sample, values);
	return rough_hits;
}

static struct profile_sample labels_of(struct window *window, const struct sample_key *key)
{
#define KEY_FIELD(id, name, ...) [LABEL_##id] = key->name,
	const uint64_t numbers[LABEL_KINDS] = {SPLIT_LABELS(KEY_FIELD)};
	struct profile_sample sample = {key->event};
	char comm[COMM_SIZE + 1] = "";

	memcpy(comm, key->comm, COMM_SIZE);
	sample.labels[LABEL_COMM] =
		profile_add_string(window->profile, *comm ? comm : PROFILE_UNNAMED);
	for (enum label label = 0; label < LABEL_KINDS; label++)
		if (window->config->split & 1U << label)
			sample.labels[label] = label_from_number((int32_t)numbers[label]);
	if (window->config->split & SPLIT_CGROUP)
		sample.labels[LABEL_CGROUP] =
			cgroup_label(&window->cgroups, key->cgroup, window->profile);
	if (window->config->split & SPLIT_CONTAINER)
		sample.labels[LABEL_CONTAINER] =
			container_label(&window->cgroups, key->cgroup, window->profile);
	return sample;
}

static void add_lost_sample(struct window *window, struct profile_sample sample,
			    enum loss_reason reason, struct raw_values loss)
{
	struct profile *profile = window->profile;
	struct sample_values values = values_of(window, sample.event, loss);
	char name[64];

	profile_add_loss(profile, loss_kinds[reason].name, loss.hits);
	if (!values.weight && sample.event == SEVERAL_EVENTS)
		return;
	snprintf(name, sizeof(name), PROFILE_LOST_PREFIX "%s]", loss_kinds[reason].name);
	sample.parts[PART_USER] =
		profile_add_stack(profile, (location_id[]){profile_add_marker(profile, name)}, 1);
	add_in_time(window, &sample, &(struct raw_sample){.values = loss}, values);
}

void window_add_loss(struct window *window, uint32_t event, enum loss_reason reason,
		     struct raw_values loss)
{
	struct profile_sample sample = {event};
	struct profile *profile = window->profile;

	if (!loss.hits)
		return;
	if (event_only_chooses(window->config, event)) {
		profile->accounts.during_unfollowed += loss.hits;
		return;
	}
	/* BPF counts a hit as seen once it has a sample to store. */
	if (reason != LOSS_TABLE_FULL)
		profile->accounts.seen += loss.hits;
	if (event == SEVERAL_EVENTS && loss.weight)
		sample.event = profile_add_event(
			profile, &(struct profile_event){
					 profile_add_string(profile, PROFILE_UNKNOWN),
					 profile_add_string(profile, "count"), .has_hits = true});
	add_lost_sample(window, sample, reason, loss);
}

void window_add_misses(struct window *window, uint32_t event, uint64_t hits)
{
	const struct collect_config *config = window->config;
	/* What a miss would have weighed is known only where every hit weighs one. */
	bool weighs_one = !config->weight_field &&
			  (event == SEVERAL_EVENTS ||
			   !(config->events.items[event].traits & (EVENT_TIMED | EVENT_LEVEL)));

	window_add_loss(window, event, LOSS_NESTING,
			(struct raw_values){hits, weighs_one ? hits : 0});
}

void window_add_doubts(struct window *window, uint64_t doubts)
{
	for (enum account account = 0; account < ACCOUNT_KINDS; account++)
		if (doubts >> account & 1)
			window->profile->accounts.counts[account] = 1;
}

uint64_t window_settle(struct window *window, enum loss_reason reason)
{
	struct profile *profile = window->profile;
	uint64_t seen = profile->accounts.seen;
	uint64_t accounted = profile->accounts.recorded + profile_lost_events(profile);

	if (seen > accounted) {
		profile_add_loss(profile, loss_kinds[reason].name, seen - accounted);
		return 0;
	}
	profile->accounts.seen = accounted;
	return accounted - seen;
}

static void count_frames(struct profile *profile, const struct named_part *named, uint64_t hits)
{
	/* The marker of a truncated part is not a frame. */
	for (size_t i = named->is_truncated; i < named->depth; i++) {
		profile->accounts.frames += hits;
		if (!(profile_location(profile, named->frames[i])->flags & LOCATION_NAMED))
			profile->accounts.unknown_frames += hits;
	}
}

/* `buckets` has room for all of them. */
static struct durations durations_of(const struct raw_sample *raw, uint64_t *buckets)
{
	const struct raw_durations *of_hits = raw->durations;
	uint32_t first = duration_bucket(of_hits->shortest_ns);
	uint32_t last = duration_bucket(of_hits->longest_ns);

	buckets[first] = 1;
	for (uint32_t i = 0; raw->key->flags & SAMPLE_HISTOGRAM && i <= last; i++) {
		buckets[i] = of_hits->buckets[i];
		/* Programs that race can leave `shortest_ns` too high. */
		if (buckets[i])
			first = MIN(first, i);
	}
	return (struct durations){raw->values.weight + of_hits->earlier_ns,
				  of_hits->shortest_ns,
				  of_hits->longest_ns,
				  buckets + first,
				  first,
				  last + 1 - first};
}

static void add_values(struct window *window, const struct profile_sample *sample,
		       const struct raw_sample *raw)
{
	const event_list *events = &window->config->events;
	struct sample_values values = values_of(window, sample->event, raw->values);
	uint64_t buckets[DURATION_BUCKETS];
	struct durations durations;

	if (sample->event < events->count && events->items[sample->event].traits & EVENT_LEVEL) {
		window->profile->out_of_memory |=
			!outstanding_note(&window->outstanding, raw->record_id, sample);
		return;
	}
	if (raw->durations) {
		durations = durations_of(raw, buckets);
		values.durations = &durations;
	} else if (sample->event < events->count &&
		   events->items[sample->event].traits & EVENT_TIMED) {
		values.hits = 0;
	}
	window->profile->accounts.rough_times += add_in_time(window, sample, raw, values);
}

static void add_named(struct window *window, struct profile_sample sample,
		      const struct named_part *named, const struct raw_sample *raw)
{
	struct profile *profile = window->profile;
	struct raw_values values = raw->values;
	bool is_truncated = false;

	for (enum stack_part part = 0; part < STACK_PARTS; part++) {
		if (!named[part].depth || (window->config->hides_kernel_stacks &&
					   (part == PART_KERNEL || part == PART_WAKER_KERNEL)))
			continue;
		sample.parts[part] =
			profile_add_stack(profile, named[part].frames, named[part].depth);
		if (part != PART_CAUSE)
			count_frames(profile, &named[part], values.hits);
		is_truncated |= named[part].is_truncated;
	}
	window->user_stacks.taken += named[PART_USER].depth ? values.hits : 0;
	window->user_stacks.cut_short += named[PART_USER].is_cut_short ? values.hits : 0;
	if (window->config->user_stack_bytes && named[PART_USER].depth &&
	    !named[PART_USER].is_unwound)
		profile->accounts.dwarf_fallbacks += values.hits;
	profile->accounts.recorded += values.hits;
	profile->accounts.truncated += is_truncated ? values.hits : 0;
	add_values(window, &sample, raw);
}

static void add_leaf(struct window *window, const struct sample_key *key, struct named_part *part)
{
	const struct event *event = &window->config->events.items[key->event];
	char name[LONGEST_LEAF];

	event->kind->name_leaf(event, key->leaf, name, sizeof(name));
	part->frames[part->depth++] = profile_add_marker(window->profile, name);
}

static void add_field_leaves(struct window *window, const struct sample_key *key,
			     struct named_part *part)
{
	struct event_fields *fields = window->config->events.items[key->event].fields;
	char name[LONGEST_LEAF];

	for (size_t i = 0; fields && i < fields->split_count; i++) {
		fields->name_leaf(fields, i,
				  split_tables_value(window->split_tables, key->field_values, i),
				  name, sizeof(name));
		part->frames[part->depth++] = profile_add_marker(window->profile, name);
	}
}

void window_add_sample(struct window *window, const struct raw_sample *raw)
{
	const struct sample_key *key = raw->key;
	struct named_part named[STACK_PARTS];

	if (raw->copy && raw->copy->kind != COPY_OF_HIT) {
		keep_span_stack(&window->namer, raw->copy);
		return;
	}
	/* BPF counts as seen only the samples that it stores in a table. */
	if (raw->copy)
		window->profile->accounts.seen++;
	for (enum stack_part part = 0; part < THREAD_PARTS; part++)
		name_part(&window->namer, raw, part, &named[part]);
	name_cause(&window->namer, raw, named);
	if (key->flags & SAMPLE_HAS_LEAF)
		add_leaf(window, key, &named[PART_CAUSE]);
	if (key->field_values)
		add_field_leaves(window, key, &named[PART_CAUSE]);
	if (key->flags & (SAMPLE_STILL_OPEN | SAMPLE_CUT_OFF))
		named[PART_CAUSE].frames[named[PART_CAUSE].depth++] = profile_add_marker(
			window->profile,
			key->flags & SAMPLE_CUT_OFF ? PROFILE_CUT_OFF : PROFILE_STILL_OPEN);
	if (key->flags & SAMPLE_IDLE && !window->config->idle &&
	    !part_serves_interrupt(window->profile, &named[PART_KERNEL]))
		window->idle_hits += raw->values.hits;
	else if (key->flags & SAMPLE_UNREADABLE)
		add_lost_sample(window, labels_of(window, key), LOSS_UNREADABLE, raw->values);
	else
		add_named(window, labels_of(window, key), named, raw);
}

void window_add_counters(struct window *window, const struct bpf_counters *counters)
{
	struct profile_accounts *accounts = &window->profile->accounts;

#define ADD(name, ...) accounts->name += counters->name;
	ACCOUNTS(ADD, ADD, ACCOUNT_SKIP);
	accounts->seen -= window->idle_hits;
	window->idle_hits = 0;
	cgroup_labels_end_drain(&window->cgroups);
}
