#include "formats/pprof/header_writer.h"

#include "profile/description.h"
#include "profile/measures.h"
#include "util/basics.h"

#include <inttypes.h>

static string_id put_type(struct encoder *encoder, const char *name, const char *unit)
{
	Pprof__ValueType type = PPROF__VALUE_TYPE__INIT;

	type.type = encoder_string(encoder, *name ? name : PPROF_SAMPLES);
	type.unit = encoder_string(encoder, equals(unit, PPROF_SAMPLES) ? PPROF_COUNT : unit);
	ENCODER_PUT(encoder, sample_type, &type);
	return (string_id)type.type;
}

static string_id put_event_type(struct encoder *encoder, const struct profile *profile,
				const struct profile_event *event)
{
	return put_type(encoder, profile_string(profile, event->name),
			profile_string(profile, event->unit));
}

/* Gives the last type, which is the one that adds up as folded stacks do. */
static string_id put_types(struct encoder *encoder, const struct profile *profile)
{
	const struct profile_event *events = profile->events.items;
	const char *unit =
		profile->events.count ? profile_string(profile, events->unit) : PPROF_COUNT;

	if (profile->events.count == 1)
		return put_event_type(encoder, profile, events);
	for (size_t i = 0; i + 1 < pprof_type_count(profile); i++)
		put_event_type(encoder, profile, &events[i]);
	VEC_FOR_EACH(event, &profile->events)
		if (event->unit != events->unit)
			unit = PPROF_COUNT;

	bool is_wall = equals(unit, "microseconds") && profile_has_one_measure(profile);

	return put_type(encoder, is_wall ? "wall" : "total", unit);
}

PRINTF_LIKE(2) static void put_comment(struct encoder *encoder, const char *format, ...)
{
	char text[DESCRIPTION_SIZE];

	FORMAT_ARGUMENTS(text, format);
	if (*text)
		ENCODER_PUT(encoder, comment, (int64_t)encoder_string(encoder, text));
}

/* For `pprof -comments`, since other tools skip our own fields. */
static void put_comments(struct encoder *encoder, const struct profile *profile)
{
	struct description description = profile_describe(profile);
	const struct profile_origin *origin = &profile->origin;

	put_comment(encoder, "kprobe-prof format version %d", PPROF_FORMAT_VERSION);
	put_comment(encoder, "%s", description.subject);
	put_comment(encoder, "%s", description.origin);
	put_comment(encoder, "%s", description.accounts);
	if (origin->anchor_name)
		put_comment(encoder, "anchor %s at 0x%" PRIx64,
			    profile_string(profile, origin->anchor_name), origin->anchor_address);
}

static void put_summary(struct encoder *encoder, const struct profile *profile,
			Pprof__Recording *recording)
{
	Pprof__Profile piece = PPROF__PROFILE__INIT;
	Pprof__ValueType period_type = PPROF__VALUE_TYPE__INIT;
	const struct profile_event *event = profile->events.items;

	piece.default_sample_type = put_types(encoder, profile);
	piece.time_nanos = (int64_t)profile->origin.start_unix_ns;
	piece.duration_nanos = (int64_t)profile->origin.duration_ns;
	if (profile->events.count == 1 && event->period_unit) {
		period_type.type = event->name;
		period_type.unit = event->period_unit;
		piece.period_type = &period_type;
		piece.period = (int64_t)event->period;
	}
	piece.format_version = PPROF_FORMAT_VERSION;
	piece.recording = recording;
	encoder_put(encoder, &piece);
}

static void describe_recording(const struct profile *profile, Pprof__Recording *recording)
{
	recording->host = profile->origin.host;
	recording->kernel_release = profile->origin.kernel_release;
	recording->target = profile->origin.target;
	recording->anchor_name = profile->origin.anchor_name;
	recording->anchor_address = profile->origin.anchor_address;
	recording->stack_options = profile->origin.stack_options;
}

static void list_events(const struct profile *profile, Pprof__Event *messages, Pprof__Event **list)
{
	VEC_FOR_EACH(event, &profile->events) {
		pprof__event__init(messages);
		messages->name = event->name;
		messages->unit = event->unit;
		messages->period_unit = event->period_unit;
		messages->period = event->period;
		messages->options = event->options;
		messages->has_hits = event->has_hits;
		messages->lacks_durations = event->lacks_durations;
		messages->is_level = event->is_level;
		messages->level_unix_ns = event->level_unix_ns;
		*list++ = messages++;
	}
}

void pprof_describe_accounts(const struct profile_accounts *accounts, Pprof__Recording *recording,
			     Pprof__Loss *messages, Pprof__Loss **list)
{
#define STORE(name, ...) recording->name = accounts->name;
	ACCOUNTS(STORE, STORE, STORE);
#undef STORE
	recording->n_loss = accounts->losses.count;
	recording->loss = list;
	VEC_FOR_EACH(loss, &accounts->losses) {
		pprof__loss__init(messages);
		messages->reason = loss->reason;
		messages->events = loss->events;
		*list++ = messages++;
	}
}

bool pprof_put_header(struct encoder *encoder, const struct profile *profile)
{
	Pprof__Recording recording = PPROF__RECORDING__INIT;
	int64_t cautions[PROFILE_MAX_CAUTIONS];

	for (size_t i = 0; i < PROFILE_MAX_CAUTIONS; i++)
		cautions[i] = profile->cautions[i];
	recording.caution = cautions;
	recording.n_caution = profile_caution_count(profile);
	recording.n_event = profile->events.count;
	recording.n_loss = profile->accounts.losses.count;

	AUTO_FREE Pprof__Event *events = calloc(recording.n_event + 1, sizeof(*events));
	AUTO_FREE Pprof__Event **event_list = calloc(recording.n_event + 1, sizeof(void *));
	AUTO_FREE Pprof__Loss *losses = calloc(recording.n_loss + 1, sizeof(*losses));
	AUTO_FREE Pprof__Loss **loss_list = calloc(recording.n_loss + 1, sizeof(void *));

	if (!events || !event_list || !losses || !loss_list)
		return false;
	list_events(profile, events, recording.event = event_list);
	pprof_describe_accounts(&profile->accounts, &recording, losses, loss_list);
	describe_recording(profile, &recording);
	put_summary(encoder, profile, &recording);
	put_comments(encoder, profile);
	return true;
}
