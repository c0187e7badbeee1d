/*
 * The stored pprof file would not do. Pyroscope refuses '-' in a sample type and cannot query one
 * with ':', draws CPU time only from nanoseconds, and makes a series of each value of a sample's
 * label, which thread names would soon exhaust. So each event becomes a profile of its own, with
 * the stacks that the folded output has, and with no label but the container.
 */
#include "deliver/push/requests.h"

#include "formats/format.h"
#include "util/text.h"

#include <limits.h>
#include <push.pb-c.h>

/* What each thing adds to a pprof file at most, before compression. */
#define PROFILE_BYTES (2 * KIB)
#define STACK_BYTES 24
#define STACK_FRAME_BYTES 3
#define FUNCTION_BYTES 48
#define CONTAINER_LABELS_BYTES 48

#define CONTAINER_PREFIX "[container "
#define LONGEST_THREAD_NAME 15

/* Pyroscope calls it NAME:SAMPLE:UNIT:SAMPLE:UNIT. */
struct profile_type {
	const char *name, *sample, *unit;
	uint64_t scale; /* from our values to the unit */
	uint64_t period;
};

/* Neighbouring stacks of one event. */
struct stack_run {
	const struct named_stack *first, *end;
};

struct encoder {
	const struct profile *window;
	const struct named_profile *named;
	const label_list *labels;
	uint32_t event_frames; /* 1 where each stack starts with its event's name */
	VEC(location_id) frames;
	request_bodies *bodies;
	size_t last_body_bytes; /* uncompressed */
};

static struct profile_type type_of(const struct profile *window, const struct profile_event *event)
{
	const char *name = profile_string(window, event->name);
	const char *unit = profile_string(window, event->unit);
	bool has_period = equals(profile_string(window, event->period_unit), "nanoseconds");
	bool is_time = equals(unit, "microseconds");

	if (equals(name, "cpu") && (is_time || has_period))
		return (struct profile_type){"process_cpu", "cpu", "nanoseconds",
					     is_time ? NS_PER_US : event->period, event->period};
	if (equals(name, "off-cpu") && is_time)
		return (struct profile_type){"offcpu", "offcpu", "nanoseconds", NS_PER_US, 1};
	if (event->is_level && equals(unit, "bytes"))
		return (struct profile_type){"kernel_memory", "inuse_space", "bytes", 1, 1};
	return (struct profile_type){"kernel_event", unit, "count", 1, 1};
}

/* The window's start, unless the window is so long that a default server would refuse that. */
static uint64_t stamp_of(const struct profile_origin *window)
{
	return window->start_unix_ns + window->duration_ns -
	       MIN(window->duration_ns, PUSH_MAX_STAMP_AGE_NS);
}

static struct profile *new_part(const struct profile *window, const struct profile_type *type,
				uint64_t number, struct error *err)
{
	struct profile *part = profile_new(err);

	if (!part)
		return NULL;

	string_id unit = profile_add_string(part, type->unit);
	struct profile_event event = {profile_add_string(part, type->sample), unit, unit,
				      type->period};

	profile_add_event(part, &event);
	/* Pyroscope keeps only one profile of a series for each millisecond. */
	part->origin.start_unix_ns = stamp_of(&window->origin) + number * NS_PER_MS;
	part->origin.duration_ns = window->origin.duration_ns;
	return part;
}

/* The label behind a stack's first frame, or 0. No thread can give itself so long a name. */
static label_value container_of_frame(struct profile *part, const char *frame)
{
	size_t length = strlen(frame);
	char name[NAME_MAX + 1];

	if (!starts_with(frame, CONTAINER_PREFIX) || !ends_with(frame, "]") ||
	    length <= LONGEST_THREAD_NAME)
		return 0;
	snprintf(name, sizeof(name), "%.*s", (int)(length - strlen(CONTAINER_PREFIX "]")),
		 frame + strlen(CONTAINER_PREFIX));
	return profile_add_string(part, name);
}

/* Gives what the stack adds to the size of the file. */
static size_t add_stack(struct encoder *encoder, struct profile *part,
			const struct named_stack *stack, uint64_t scale)
{
	struct profile_sample sample = {0};
	size_t depth = stack->depth - encoder->event_frames;
	size_t bytes = STACK_BYTES + depth * STACK_FRAME_BYTES;
	uint64_t value;

	if (!VEC_RESERVE(&encoder->frames, depth)) {
		part->out_of_memory = true;
		return 0;
	}
	for (size_t i = 0; i < depth; i++) {
		const char *name =
			encoder->named->frames.items[stack->frames[encoder->event_frames + i]].name;
		location_id next_new = profile_location_count(part);

		encoder->frames.items[i] = profile_add_marker(part, name);
		if (encoder->frames.items[i] == next_new)
			bytes += FUNCTION_BYTES + strlen(name);
	}
	if (depth)
		sample.labels[LABEL_CONTAINER] = container_of_frame(
			part,
			profile_string(part,
				       profile_location(part, *encoder->frames.items)->function));

	/* pprof's writer makes the frame again from the label. */
	size_t labelled = sample.labels[LABEL_CONTAINER] != 0;

	bytes += labelled * CONTAINER_LABELS_BYTES;
	profile_split_stack(part, encoder->frames.items + labelled, depth - labelled, &sample);
	if (__builtin_mul_overflow(stack->value, scale, &value))
		value = UINT64_MAX;
	profile_add_sample(part, &sample, (struct sample_values){value});
	return bytes;
}

/* Two encoded requests, one after the other, are one request with the series of both. */
static bool append_request(struct encoder *encoder, const Push__Request *request, size_t bytes)
{
	request_bodies *bodies = encoder->bodies;

	if (!bodies->count || encoder->last_body_bytes + bytes > PUSH_MAX_UNCOMPRESSED_BYTES) {
		if (!VEC_PUSH(bodies, (struct request_body){0}))
			return false;
		encoder->last_body_bytes = 0;
	}

	struct request_body *body = &bodies->items[bodies->count - 1];
	uint8_t *longer = realloc(body->data, body->size + push__request__get_packed_size(request));

	if (!longer)
		return false;
	body->data = longer;
	body->size += push__request__pack(request, longer + body->size);
	encoder->last_body_bytes += bytes;
	return true;
}

struct series_labels {
	Push__Label items[LABELS_MAX_GIVEN + LABELS_OWN];
	Push__Label *pointers[LABELS_MAX_GIVEN + LABELS_OWN];
	size_t count;
};

static void add_label(struct series_labels *labels, const char *name, const char *value)
{
	Push__Label *label = &labels->items[labels->count];

	push__label__init(label);
	label->name = (char *)name;
	label->value = (char *)value;
	labels->pointers[labels->count++] = label;
}

static bool has_room_for(const struct series_labels *labels, const char *name)
{
	for (size_t i = 0; i < labels->count; i++)
		if (equals(labels->items[i].name, name))
			return false;
	return labels->count < ARRAY_SIZE(labels->items);
}

static bool append_series(struct encoder *encoder, struct series_labels *labels,
			  const struct profile *part, size_t bytes, struct error *err)
{
	Push__Sample sample = PUSH__SAMPLE__INIT, *samples = &sample;
	Push__Series series = PUSH__SERIES__INIT, *all_series = &series;
	Push__Request request = PUSH__REQUEST__INIT;

	if (!profile_check(part, err))
		return false;

	AUTO_FREE uint8_t *pprof = pprof_encode(part, &sample.gzipped_pprof.len, err);

	if (!pprof)
		return false;
	sample.gzipped_pprof.data = pprof;
	series.n_labels = labels->count;
	series.labels = labels->pointers;
	series.n_samples = 1;
	series.samples = &samples;
	request.n_series = 1;
	request.series = &all_series;
	return append_request(encoder, &request, bytes) || error_no_memory(err);
}

static bool encode_event(struct encoder *encoder, const struct profile_event *event,
			 struct stack_run run, struct error *err)
{
	struct profile_type type = type_of(encoder->window, event);
	struct series_labels labels = {0};
	char options[LABEL_MAX_VALUE_BYTES] = "";

	add_label(&labels, LABEL_PROFILE_NAME, type.name);
	add_label(&labels, LABEL_EVENT, profile_string(encoder->window, event->name));
	VEC_FOR_EACH(label, encoder->labels)
		add_label(&labels, label->name, label->value);
	TEXT_APPEND(options, "", "%s", profile_string(encoder->window, event->options));
	text_make_printable(options);
	if (*options && has_room_for(&labels, LABEL_OPTIONS))
		add_label(&labels, LABEL_OPTIONS, options);

	for (uint64_t number = 0; run.first < run.end; number++) {
		AUTO(profile_free)
		struct profile *part = new_part(encoder->window, &type, number, err);
		size_t bytes = PROFILE_BYTES;

		if (!part)
			return false;
		while (run.first < run.end && bytes < PUSH_MAX_UNCOMPRESSED_BYTES &&
		       profile_sample_count(part) < PUSH_MAX_STACKS_PER_PROFILE)
			bytes += add_stack(encoder, part, run.first++, type.scale);
		if (!append_series(encoder, &labels, part, bytes, err))
			return false;
	}
	return true;
}

static bool is_of_event(const struct encoder *encoder, const struct named_stack *stack,
			const struct profile_event *event)
{
	return !encoder->event_frames || equals(encoder->named->frames.items[stack->frames[0]].name,
						profile_string(encoder->window, event->name));
}

static const struct profile_event *event_of(const struct encoder *encoder,
					    const struct named_stack *stack)
{
	VEC_FOR_EACH(event, &encoder->window->events)
		if (is_of_event(encoder, stack, event))
			return event;
	return NULL;
}

static bool encode_events(struct encoder *encoder, struct error *err)
{
	const struct named_stack *stacks = encoder->named->stacks.items;

	for (size_t first = 0, end = 0; first < encoder->named->stacks.count; first = end) {
		const struct profile_event *event = event_of(encoder, &stacks[first]);

		if (!event)
			return error_set(err, "cannot push a stack that belongs to no event");
		while (end < encoder->named->stacks.count &&
		       is_of_event(encoder, &stacks[end], event))
			end++;
		if (!encode_event(encoder, event, (struct stack_run){stacks + first, stacks + end},
				  err))
			return false;
	}
	return true;
}

bool requests_encode(const struct profile *profile, const struct naming *naming,
		     const label_list *labels, request_bodies *bodies, struct error *err)
{
	/* A series has its event's unit, whatever --value says. */
	struct naming by_weight = *naming;

	by_weight.by_hits = false;

	AUTO(named_profile_free)
	struct named_profile *named = named_profile_new(profile, NULL, &by_weight, err);
	struct encoder encoder = {
		.window = profile,
		.named = named,
		.labels = labels,
		.event_frames = stacks_name_event(profile),
		.bodies = bodies,
	};
	bool encoded = named && encode_events(&encoder, err);

	VEC_FREE(&encoder.frames);
	return encoded;
}
