#include "formats/pprof/header_reader.h"

#include "profile/measures.h"
#include "util/text.h"

#include <fnmatch.h>

#define LISTED_SIZE 256

static bool refuse_event(struct decoder *decoder, const char *wanted, const char *listed)
{
	return decoder_refuse(decoder, "has no event '%s'; it has: %s", wanted,
			      *listed ? listed : "none with a name");
}

static bool matches(const char *pattern, const char *name)
{
	return equals(pattern, name) || fnmatch(pattern, name, 0) == 0;
}

static bool is_wanted(const event_names *wanted, const char *name)
{
	VEC_FOR_EACH(pattern, wanted)
		if (matches(*pattern, name))
			return true;
	return !wanted->count;
}

static bool has_event(const struct profile *profile, const char *pattern)
{
	VEC_FOR_EACH(event, &profile->events)
		if (matches(pattern, profile_string(profile, event->name)))
			return true;
	return false;
}

/* What is left out is a share of the whole only if it adds up with what is taken. */
static void mark_unlike_events(struct decoder *decoder, struct event_choice *choice)
{
	struct profile *profile = decoder->profile;

	for (size_t i = 0; profile->events.count && i < choice->events.count; i++) {
		const Pprof__Event *stored = decoder->file->recording->event[i];
		struct profile_event event = {decoder_string(decoder, stored->name),
					      decoder_string(decoder, stored->unit)};

		if (choice->events.items[i] != EVENT_LEFT_OUT ||
		    events_add_up(profile, &event, profile->events.items))
			continue;
		choice->events.items[i] = EVENT_UNLIKE;
		profile->accounts.filtered_unlike |= profile->accounts.filtered_weight != 0;
	}
}

static bool read_our_events(struct decoder *decoder, const event_names *wanted,
			    struct event_choice *choice)
{
	const Pprof__Recording *recording = decoder->file->recording;
	char listed[LISTED_SIZE] = "";

	choice->value = decoder->file->n_sample_type - 1;
	for (size_t i = 0; i < recording->n_event; i++) {
		const Pprof__Event *stored = recording->event[i];
		struct profile_event event = {decoder_string(decoder, stored->name),
					      decoder_string(decoder, stored->unit),
					      decoder_string(decoder, stored->period_unit),
					      stored->period,
					      decoder_string(decoder, stored->options),
					      stored->has_hits,
					      .lacks_durations = stored->lacks_durations,
					      .is_level = stored->is_level,
					      .level_unix_ns = stored->level_unix_ns};
		const char *name = profile_string(decoder->profile, event.name);
		bool is_taken = is_wanted(wanted, name);

		TEXT_APPEND(listed, ", ", "%s", name);
		if (!VEC_PUSH(&choice->events, is_taken
						       ? profile_add_event(decoder->profile, &event)
						       : EVENT_LEFT_OUT))
			return decoder_no_memory(decoder);
	}
	VEC_FOR_EACH(pattern, wanted)
		if (!has_event(decoder->profile, *pattern))
			return refuse_event(decoder, *pattern, listed);
	mark_unlike_events(decoder, choice);
	return true;
}

/* The one that is wanted; else, as pprof does, the file's default or its last. */
static bool choose_sample_type(struct decoder *decoder, const char *wanted, size_t *chosen)
{
	const Pprof__Profile *file = decoder->file;
	const char *name = wanted ? wanted : decoder_text(decoder, file->default_sample_type);
	char listed[LISTED_SIZE] = "";

	for (size_t i = 0; i < file->n_sample_type; i++) {
		const char *type = decoder_text(decoder, file->sample_type[i]->type);

		*chosen = i;
		if (*name && equals(type, name))
			return true;
		TEXT_APPEND(listed, ", ", "%s", type);
	}
	return !wanted || refuse_event(decoder, wanted, listed);
}

/* Files with the same types can differ in their default, as Go's heap and allocs profiles do. */
static void prefer_sample_type(struct decoder *decoder, const struct read_options *options,
			       size_t *chosen)
{
	Pprof__ValueType *const *types = decoder->file->sample_type;
	const char *own = decoder_text(decoder, types[*chosen]->type);

	for (size_t i = 0;
	     i < decoder->file->n_sample_type && !equals(own, options->preferred_type); i++) {
		if (!equals(decoder_text(decoder, types[i]->type), options->preferred_type))
			continue;
		warnings_add(options->warnings,
			     "%s defaults to %s, but %s is taken, as in the first profile; "
			     "choose with --event",
			     decoder->name, own, options->preferred_type);
		*chosen = i;
		return;
	}
}

static bool read_foreign_event(struct decoder *decoder, const struct read_options *options,
			       struct event_choice *choice)
{
	const event_names *wanted = &options->events;
	const Pprof__Profile *file = decoder->file;

	if (wanted->count > 1)
		return decoder_refuse(decoder,
				      "is another program's, whose sample types do not add "
				      "up; give one --event");
	if (!choose_sample_type(decoder, wanted->count ? wanted->items[0] : NULL, &choice->value))
		return false;
	if (!wanted->count && options->preferred_type)
		prefer_sample_type(decoder, options, &choice->value);

	const Pprof__ValueType *type = file->sample_type[choice->value];
	struct profile_event event = {decoder_string(decoder, type->type),
				      decoder_string(decoder, type->unit)};
	const char *name = decoder_text(decoder, type->type);
	bool is_timed = file->period_type &&
			equals(decoder_text(decoder, file->period_type->unit), "nanoseconds");

	if (equals(decoder_text(decoder, type->unit), PPROF_COUNT) &&
	    (equals(name, PPROF_SAMPLES) || equals(name, "cpu")))
		event.unit = profile_add_string(decoder->profile, PPROF_SAMPLES);
	/* Go calls the count of its CPU samples "samples", and says "cpu" only in the period. */
	if (is_timed && equals(name, PPROF_SAMPLES))
		event.name = decoder_string(decoder, file->period_type->type);
	if (file->period_type && file->period > 0) {
		event.period_unit = decoder_string(decoder, file->period_type->unit);
		event.period = (uint64_t)file->period;
	}
	return VEC_PUSH(&choice->events, profile_add_event(decoder->profile, &event)) ||
	       decoder_no_memory(decoder);
}

static void read_recording(struct decoder *decoder, const Pprof__Recording *recording)
{
	struct profile *profile = decoder->profile;

	profile->origin.host = decoder_string(decoder, recording->host);
	profile->origin.kernel_release = decoder_string(decoder, recording->kernel_release);
	profile->origin.target = decoder_string(decoder, recording->target);
	profile->origin.anchor_name = decoder_string(decoder, recording->anchor_name);
	profile->origin.anchor_address = recording->anchor_address;
	profile->origin.stack_options = decoder_string(decoder, recording->stack_options);
	for (size_t i = 0; i < MIN(recording->n_caution, PROFILE_MAX_CAUTIONS); i++)
		profile_add_caution(profile, decoder_text(decoder, recording->caution[i]));
#define LOAD(name, ...) profile->accounts.name = recording->name;
	ACCOUNTS(LOAD, LOAD, LOAD);
#undef LOAD
	for (size_t i = 0; i < recording->n_loss; i++)
		profile_add_loss(profile, decoder_text(decoder, recording->loss[i]->reason),
				 recording->loss[i]->events);
}

bool pprof_read_header(struct decoder *decoder, const struct read_options *options,
		       struct event_choice *choice)
{
	const Pprof__Profile *file = decoder->file;
	const Pprof__Recording *recording = decoder->is_ours ? file->recording : NULL;

	if (file->n_sample_type > READER_EVENTS ||
	    (recording && recording->n_event > READER_EVENTS))
		return decoder_refuse(decoder, "has more events than the limit of %d",
				      READER_EVENTS);
	if (recording && recording->n_loss > READER_LOSS_REASONS)
		return decoder_refuse(decoder, "has more reasons for losses than the limit of %d",
				      READER_LOSS_REASONS);
	if (recording)
		read_recording(decoder, recording);
	return (recording ? read_our_events(decoder, &options->events, choice)
			  : read_foreign_event(decoder, options, choice)) &&
	       !decoder->failed;
}
