/* Reads pprof: ours whole, and another program's as one event with its stacks. */
#include "formats/format.h"

#include "formats/pprof/header_reader.h"
#include "formats/pprof/location_reader.h"
#include "formats/pprof/times.h"
#include "util/text.h"

struct reader {
	struct decoder decoder;
	struct event_choice choice;
	struct location_table table;
	VEC(location_id) stack;
};

static void read_label(struct decoder *decoder, const Pprof__Label *label,
		       struct profile_sample *sample)
{
	const char *key = decoder_text(decoder, label->key);
	string_id text = decoder_string(decoder, label->str);

	decoder_spend(decoder, FRAME_COST + intern_size(&decoder->profile->strings, text));
	for (enum label known = 0; known < LABEL_KINDS; known++)
		if (equals(key, label_kinds[known].name))
			sample->labels[known] = label_kinds[known].is_text
							? text
							: label_from_number((int32_t)label->num);
}

static bool read_stack(struct reader *reader, const Pprof__Sample *stored)
{
	struct decoder *decoder = &reader->decoder;
	size_t depth = 0;

	reader->stack.count = 0;
	for (size_t i = stored->n_location_id; i-- > 0;) {
		const struct read_location *location =
			location_table_find(decoder, &reader->table, stored->location_id[i]);

		if (!location || !decoder_spend(decoder, location->cost))
			return false;
		depth += location->frames;
		if (depth > READER_STACK_DEPTH)
			return decoder_refuse(decoder,
					      "has a stack deeper than the limit of %d frames",
					      READER_STACK_DEPTH);
		if (location->frames && !VEC_PUSH(&reader->stack, location->id))
			return decoder_no_memory(decoder);
	}
	return true;
}

static bool read_durations(struct decoder *decoder, const Pprof__Durations *stored,
			   struct durations *durations)
{
	if (!stored || !decoder->is_ours)
		return true;
	if ((uint64_t)stored->first_bucket + stored->n_bucket > DURATION_BUCKETS)
		return decoder_damaged(decoder, "a histogram has too many buckets");
	*durations = (struct durations){stored->total_ns,     stored->shortest_ns,
					stored->longest_ns,   stored->bucket,
					stored->first_bucket, (uint32_t)stored->n_bucket};
	return decoder_spend(decoder, stored->n_bucket * sizeof(*stored->bucket));
}

/* Go's profiles of a heap's growth have types that can fall, beside ones that cannot. */
static bool refuse_negative(struct reader *reader)
{
	struct decoder *decoder = &reader->decoder;
	const Pprof__Profile *file = decoder->file;
	AUTO_FREE bool *falls = calloc(file->n_sample_type, sizeof(*falls));
	struct name_list usable = {0};

	for (size_t i = 0; falls && i < file->n_sample && !decoder->failed; i++) {
		Pprof__Sample *stored = decoder_sample(decoder, i);

		for (size_t type = 0; stored && type < MIN(stored->n_value, file->n_sample_type);
		     type++)
			falls[type] |= stored->value[type] < 0;
		if (stored)
			decoder_free_sample(decoder, stored);
	}
	for (size_t type = 0; falls && !decoder->is_ours && type < file->n_sample_type; type++)
		if (!falls[type])
			name_list_add(&usable,
				      decoder_text(decoder, file->sample_type[type]->type));
	if (!usable.count)
		return decoder_refuse(decoder, "has negative values, so it is a comparison; "
					       "give the profiles that it was made from");
	return decoder_refuse(
		decoder,
		"has negative values of %s, which cannot be drawn; choose a type that "
		"has none with --event: %s",
		decoder_text(decoder, file->sample_type[reader->choice.value]->type),
		name_list_finish(&usable));
}

static bool read_sample(struct reader *reader, const Pprof__Sample *stored)
{
	struct decoder *decoder = &reader->decoder;
	struct profile *profile = decoder->profile;
	struct profile_sample sample = {0};
	struct durations durations = {0};
	struct cells cells;
	uint32_t event = decoder->is_ours ? stored->event : 0;

	if (stored->n_value != decoder->file->n_sample_type || event >= reader->choice.events.count)
		return decoder_damaged(decoder, "a sample does not match the sample types");
	if (stored->value[reader->choice.value] < 0)
		return refuse_negative(reader);
	if (!pprof_read_cells(decoder, stored, &cells))
		return false;
	sample.event = reader->choice.events.items[event];
	if (sample.event == EVENT_UNLIKE)
		return true;
	if (sample.event == EVENT_LEFT_OUT) {
		profile->accounts.filtered_weight =
			add_saturating(profile->accounts.filtered_weight,
				       (uint64_t)stored->value[reader->choice.value]);
		return timeline_leave_out(&profile->timeline, &cells) || decoder_no_memory(decoder);
	}
	for (size_t i = 0; decoder->is_ours && i < stored->n_label; i++)
		read_label(decoder, stored->label[i], &sample);
	if (!read_stack(reader, stored) ||
	    !read_durations(decoder, stored->durations, &durations) ||
	    !decoder_spend(decoder, intern_size(&profile->strings,
						profile->events.items[sample.event].name)))
		return false;
	profile_split_stack(profile, reader->stack.items, reader->stack.count, &sample);
	profile_add_sample(profile, &sample,
			   (struct sample_values){(uint64_t)stored->value[reader->choice.value],
						  stored->hits, durations.count ? &durations : NULL,
						  &cells});
	return true;
}

static bool read_samples(struct reader *reader)
{
	struct decoder *decoder = &reader->decoder;

	for (size_t i = 0; i < decoder->file->n_sample && !decoder->failed; i++) {
		Pprof__Sample *stored = decoder_sample(decoder, i);

		if (!stored)
			return false;
		read_sample(reader, stored);
		decoder_free_sample(decoder, stored);
	}
	return !decoder->failed;
}

bool pprof_read(struct input *input, const struct read_options *options, struct profile *profile,
		struct error *err)
{
	struct reader reader = {.decoder = {.profile = profile,
					    .is_only_header = options->skips_stacks,
					    .err = err}};
	bool read =
		decoder_start(&reader.decoder, input) && pprof_read_times(&reader.decoder) &&
		(options->skips_stacks ||
		 (pprof_read_header(&reader.decoder, options, &reader.choice) &&
		  profile_check(profile, err) &&
		  location_table_read(&reader.decoder, &reader.table) && read_samples(&reader)));

	decoder_clear(&reader.decoder);
	location_table_clear(&reader.table);
	VEC_FREE(&reader.choice.events);
	VEC_FREE(&reader.stack);
	return read;
}
