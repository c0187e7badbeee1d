#include "profile/profile.h"

#include "util/basics.h"

#include <ctype.h>

_Static_assert(sizeof(struct profile_mapping) == 32, "a key has no padding");
_Static_assert(sizeof(struct profile_location) == 32, "a key has no padding");
_Static_assert(sizeof(struct profile_line) == 12, "a key has no padding");
_Static_assert(_Alignof(struct profile_sample) == sizeof(uint32_t), "a key has no padding");

static uint32_t add(struct profile *profile, struct intern *table, const void *key, size_t size)
{
	uint32_t id = intern_add(table, key, size);

	if (id != INTERN_NONE)
		return id;
	profile->out_of_memory = true;
	return 0;
}

struct profile *profile_new(struct error *err)
{
	AUTO(profile_free) struct profile *profile = allocate_zeroed(sizeof(*profile), err);

	if (!profile)
		return NULL;
	profile_add_string(profile, "");
	profile_add_mapping(profile, &(struct profile_mapping){0});
	profile_add_marker(profile, PROFILE_UNKNOWN);
	profile_add_stack(profile, NULL, 0);
	add(profile, &profile->line_lists, NULL, 0);
	return profile_check(profile, err) ? TAKE(profile) : NULL;
}

void profile_free(struct profile *profile)
{
	if (!profile)
		return;
	intern_clear(&profile->strings);
	intern_clear(&profile->mappings);
	intern_clear(&profile->locations);
	intern_clear(&profile->stacks);
	intern_clear(&profile->samples);
	intern_clear(&profile->line_lists);
	VEC_FREE(&profile->values);
	timeline_forget(&profile->timeline);
	durations_free(profile->durations.items, profile->durations.count);
	VEC_FREE(&profile->line_list_of_location);
	VEC_FREE(&profile->events);
	VEC_FREE(&profile->accounts.losses);
	free(profile);
}

bool profile_check(const struct profile *profile, struct error *err)
{
	return !profile->out_of_memory || error_no_memory(err);
}

string_id profile_add_string(struct profile *profile, const char *text)
{
	return add(profile, &profile->strings, text, strlen(text));
}

mapping_id profile_add_mapping(struct profile *profile, const struct profile_mapping *mapping)
{
	return add(profile, &profile->mappings, mapping, sizeof(*mapping));
}

location_id profile_add_location(struct profile *profile, const struct profile_location *location)
{
	return add(profile, &profile->locations, location, sizeof(*location));
}

void profile_replace_location(struct profile *profile, location_id id,
			      const struct profile_location *location)
{
	if (id)
		intern_overwrite(&profile->locations, id, location);
}

location_id profile_add_marker(struct profile *profile, const char *name)
{
	struct profile_location marker = {.function = profile_add_string(profile, name)};

	return profile_add_location(profile, &marker);
}

stack_id profile_add_stack(struct profile *profile, const location_id *frames, size_t depth)
{
	return add(profile, &profile->stacks, frames, depth * sizeof(*frames));
}

/* Sets a user part and the kernel part after it. The kernel's frames come last. */
static void split_thread(struct profile *profile, const location_id *frames, size_t depth,
			 stack_id *parts)
{
	size_t user = 0;

	while (user < depth && !code_is_kernel(profile_location(profile, frames[user])->kind))
		user++;
	/* A [truncated] marker just before the kernel frames belongs to them. */
	if (user && user < depth &&
	    equals(profile_string(profile, profile_location(profile, frames[user - 1])->function),
		   PROFILE_TRUNCATED))
		user--;
	parts[PART_USER] = profile_add_stack(profile, frames, user);
	parts[PART_KERNEL] =
		user < depth ? profile_add_stack(profile, frames + user, depth - user) : 0;
}

static bool starts_cause(const struct profile *profile, location_id id)
{
	const struct profile_location *location = profile_location(profile, id);
	const char *name =
		location->kind == CODE_NONE ? profile_string(profile, location->function) : "";

	return *name == '[' && (equals(name, PROFILE_RUN_QUEUE) ||
				equals(name, PROFILE_THROTTLED) || equals(name, PROFILE_WOKEN_BY));
}

void profile_split_stack(struct profile *profile, const location_id *frames, size_t depth,
			 struct profile_sample *sample)
{
	size_t own = 0;

	while (own < depth && !starts_cause(profile, frames[own]))
		own++;
	split_thread(profile, frames, own, &sample->parts[PART_USER]);
	if (own == depth)
		return;

	/* The marker, and the name of the waker or of the thread that had the CPU. */
	size_t waker = MIN(own + 2, depth);

	sample->parts[PART_CAUSE] = profile_add_stack(profile, frames + own, waker - own);
	split_thread(profile, frames + waker, depth - waker, &sample->parts[PART_WAKER_USER]);
}

uint32_t profile_add_event(struct profile *profile, const struct profile_event *event)
{
	VEC_FOR_EACH(known, &profile->events) {
		if (known->name == event->name && known->unit == event->unit) {
			known->has_hits &= event->has_hits;
			known->lacks_durations |= event->lacks_durations;
			known->level_unix_ns = MAX(known->level_unix_ns, event->level_unix_ns);
			return (uint32_t)(known - profile->events.items);
		}
	}
	if (VEC_PUSH(&profile->events, *event))
		return (uint32_t)profile->events.count - 1;
	profile->out_of_memory = true;
	return 0;
}

static bool add_durations(struct profile *profile, uint32_t index, const struct durations *more)
{
	while (profile->durations.count <= index)
		if (!VEC_PUSH(&profile->durations, (struct durations){0}))
			return false;
	return durations_add(&profile->durations.items[index], more);
}

void profile_add_sample(struct profile *profile, const struct profile_sample *sample,
			struct sample_values values)
{
	if (!VEC_RESERVE(&profile->values, profile->values.count + 1))
		profile->out_of_memory = true;

	uint32_t index = add(profile, &profile->samples, sample, sizeof(*sample));

	if (profile->out_of_memory)
		return;
	if (index == profile->values.count)
		profile->values.items[profile->values.count++] = (struct sample_counts){0};

	struct sample_counts *total = &profile->values.items[index];

	total->weight = add_saturating(total->weight, values.weight);
	total->hits = add_saturating(total->hits, values.hits);
	if (values.durations && !add_durations(profile, index, values.durations))
		profile->out_of_memory = true;
	if (values.cells && !timeline_add_cells(&profile->timeline, index, values.cells))
		profile->out_of_memory = true;
}

void profile_add_loss(struct profile *profile, const char *reason, uint64_t events)
{
	struct profile_loss loss = {profile_add_string(profile, reason), events};

	VEC_FOR_EACH(known, &profile->accounts.losses) {
		if (known->reason == loss.reason) {
			known->events += events;
			return;
		}
	}
	if (!VEC_PUSH(&profile->accounts.losses, loss))
		profile->out_of_memory = true;
}

size_t profile_caution_count(const struct profile *profile)
{
	size_t count = 0;

	while (count < PROFILE_MAX_CAUTIONS && profile->cautions[count])
		count++;
	return count;
}

bool profile_add_caution(struct profile *profile, const char *text)
{
	string_id caution = profile_add_string(profile, text);
	size_t count = profile_caution_count(profile);

	for (size_t i = 0; i < count; i++)
		if (profile->cautions[i] == caution)
			return false;
	if (count < PROFILE_MAX_CAUTIONS)
		profile->cautions[count] = caution;
	return true;
}

void profile_set_lines(struct profile *profile, location_id id, const struct profile_line *lines,
		       size_t count)
{
	while (profile->line_list_of_location.count <= id) {
		if (!VEC_PUSH(&profile->line_list_of_location, 0)) {
			profile->out_of_memory = true;
			return;
		}
	}
	profile->line_list_of_location.items[id] =
		add(profile, &profile->line_lists, lines, count * sizeof(*lines));
}

const char *profile_string(const struct profile *profile, string_id id)
{
	return intern_key(&profile->strings, id);
}

const struct profile_mapping *profile_mapping(const struct profile *profile, mapping_id id)
{
	return intern_key(&profile->mappings, id);
}

const struct profile_location *profile_location(const struct profile *profile, location_id id)
{
	return intern_key(&profile->locations, id);
}

const struct profile_line *profile_lines(const struct profile *profile, location_id id,
					 size_t *count)
{
	bool was_set = id < profile->line_list_of_location.count;
	uint32_t list = was_set ? profile->line_list_of_location.items[id] : 0;

	*count = intern_size(&profile->line_lists, list) / sizeof(struct profile_line);
	return intern_key(&profile->line_lists, list);
}

const location_id *profile_stack(const struct profile *profile, stack_id id, size_t *depth)
{
	*depth = intern_size(&profile->stacks, id) / sizeof(location_id);
	return intern_key(&profile->stacks, id);
}

const struct profile_sample *profile_sample(const struct profile *profile, uint32_t index)
{
	return intern_key(&profile->samples, index);
}

struct sample_values profile_values(const struct profile *profile, uint32_t index)
{
	struct sample_counts counts = profile->values.items[index];
	uint32_t event = profile_sample(profile, index)->event;
	bool is_timed = index < profile->durations.count && profile->durations.items[index].count;
	const struct timeline *timeline = &profile->timeline;
	const struct cells *cells =
		index < timeline->of_sample.count ? &timeline->of_sample.items[index] : NULL;

	/* After a merge with a profile that has none, the hits would be those of a part. */
	if (event < profile->events.count && !profile->events.items[event].has_hits)
		return (struct sample_values){counts.weight, .cells = cells};
	is_timed = is_timed &&
		   !(event < profile->events.count && profile->events.items[event].lacks_durations);
	return (struct sample_values){counts.weight, counts.hits,
				      is_timed ? &profile->durations.items[index] : NULL, cells};
}

uint32_t profile_mapping_count(const struct profile *profile)
{
	return intern_count(&profile->mappings);
}

uint32_t profile_location_count(const struct profile *profile)
{
	return intern_count(&profile->locations);
}

uint32_t profile_sample_count(const struct profile *profile)
{
	return (uint32_t)profile->values.count;
}

bool profile_has_hits(const struct profile *profile)
{
	VEC_FOR_EACH(event, &profile->events)
		if (!event->has_hits)
			return false;
	return true;
}

uint64_t profile_lost_events(const struct profile *profile)
{
	uint64_t total = 0;

	VEC_FOR_EACH(loss, &profile->accounts.losses)
		total += loss->events;
	return total;
}

uint64_t profile_weight(const struct profile *profile)
{
	uint64_t weight = 0;

	for (uint32_t i = 0; i < profile_sample_count(profile); i++)
		weight = add_saturating(weight, profile_values(profile, i).weight);
	return weight;
}

/* Another program's file may not say what is kernel code, but the top bit mostly does. */
static bool has_kernel_address(const struct profile *profile, uint32_t flags_to_skip)
{
	for (location_id id = 0; id < profile_location_count(profile); id++) {
		const struct profile_location *location = profile_location(profile, id);

		if (location->address && !(location->flags & flags_to_skip) &&
		    (code_is_kernel(location->kind) || location->address > INT64_MAX))
			return true;
	}
	return false;
}

/* Such as "[skb=0xffff888004a1c000]". Where s390x has its kernel, any pointer may be one. */
static bool is_address_value(const char *name)
{
	const char *value = *name == '[' ? strchr(name, '=') : NULL;

	if (!value || !isdigit((unsigned char)*++value))
		return false;
	return strtoull(value, NULL, 0) > (starts_with(value, "0x") ? UINT32_MAX >> 8 : INT64_MAX);
}

bool profile_has_address_values(const struct profile *profile)
{
	for (location_id id = 0; id < profile_location_count(profile); id++)
		if (is_address_value(
			    profile_string(profile, profile_location(profile, id)->function)))
			return true;
	return false;
}

bool profile_has_kernel_addresses(const struct profile *profile)
{
	return profile->origin.anchor_address || has_kernel_address(profile, 0);
}

bool profile_has_unnamed_kernel_addresses(const struct profile *profile)
{
	return has_kernel_address(profile, LOCATION_NAMED);
}
