/* Writes gzipped pprof, the stored format: it holds all of a profile, and reads back whole. */
#include "formats/format.h"

#include "formats/pprof/header_writer.h"
#include "formats/pprof/main_mapping.h"
#include "formats/pprof/times.h"

#include <limits.h>

/* What a container's NAMESPACE/POD/NAME also becomes, for tools that choose by label. */
static const char *const container_parts[] = {"namespace", "pod", "container_name"};

/* The event is a label too. */
#define MOST_LABELS (LABEL_KINDS + 1 + ARRAY_SIZE(container_parts))

/* A pprof ID is never 0. The profile's locations come first, and the label frames after them. */
#define LOCATION_ID(id) ((uint64_t)(id) + 1)

struct label_list {
	Pprof__Label labels[MOST_LABELS];
	Pprof__Label *pointers[MOST_LABELS];
	size_t count;
};

struct writer {
	const struct profile *profile;
	struct encoder *encoder;
	bool with_event;
	/* A profile can hold locations that no stack uses, which the file leaves out. */
	bool *location_is_used, *mapping_is_used;
	VEC(Pprof__Line) lines;
	VEC(Pprof__Line *) line_pointers;
	VEC(uint64_t) ids;

	/* The root frames that stand for labels are named as in every other format. */
	named_frames roots;
	struct frame_set root_set;
	/* Of the sample written last: the next one often has the same. */
	struct profile_sample labelled;
	frame_list root_frames;
	struct label_list labels;
};

static void put_mapping(struct writer *writer, mapping_id id)
{
	const struct profile_mapping *mapping = profile_mapping(writer->profile, id);
	Pprof__Mapping message = PPROF__MAPPING__INIT;

	if (!id || !writer->mapping_is_used[id])
		return;
	message.id = id;
	message.memory_start = mapping->start;
	message.memory_limit = mapping->end;
	message.file_offset = mapping->file_offset;
	message.filename = mapping->name;
	message.build_id = mapping->build_id;
	/* Otherwise pprof would look for a binary by that name, and trust whichever it found. */
	message.has_functions = true;
	message.has_filenames = message.has_line_numbers = message.has_inline_frames =
		writer->profile->line_list_of_location.count > 0;
	ENCODER_PUT(writer->encoder, mapping, &message);
}

static bool put_mappings(struct writer *writer)
{
	mapping_id first;

	if (!main_mapping_find(writer->profile, &first))
		return false;
	put_mapping(writer, first);
	for (mapping_id id = 1; id < profile_mapping_count(writer->profile); id++)
		if (id != first)
			put_mapping(writer, id);
	return true;
}

/* The last line's function becomes `shown`. */
static bool put_with_lines(struct writer *writer, Pprof__Location *message,
			   const struct profile_line *lines, size_t count, string_id shown)
{
	if (!VEC_RESERVE(&writer->lines, count) || !VEC_RESERVE(&writer->line_pointers, count))
		return false;
	for (size_t i = 0; i < count; i++) {
		Pprof__Line *line = writer->line_pointers.items[i] = &writer->lines.items[i];
		string_id name = i + 1 == count ? shown : lines[i].function;

		pprof__line__init(line);
		line->function_id = encoder_function(writer->encoder, name, lines[i].file);
		line->line = lines[i].line;
	}
	message->n_line = count;
	message->line = writer->line_pointers.items;
	ENCODER_PUT(writer->encoder, location, message);
	return true;
}

static bool put_location(struct writer *writer, location_id id)
{
	static const struct profile_line name_only;
	const struct profile_location *location = profile_location(writer->profile, id);
	Pprof__Location message = PPROF__LOCATION__INIT;
	size_t count;
	const struct profile_line *lines = profile_lines(writer->profile, id, &count);

	writer->mapping_is_used[location->mapping] = true;
	message.id = LOCATION_ID(id);
	message.mapping_id = location->mapping;
	message.address = location->address;
	message.kind = (Pprof__Location__Kind)location->kind;
	message.symbol = location->function;
	message.offset = location->offset;
	message.has_offset = (location->flags & LOCATION_NAMED) != 0;
	message.is_bounded = (location->flags & LOCATION_BOUNDED) != 0;
	message.is_return = (location->flags & LOCATION_RETURN) != 0;
	message.is_inlined = (location->flags & LOCATION_INLINED) != 0;
	message.has_source = count > 0;
	message.source_function = count ? lines[count - 1].function : 0;
	return put_with_lines(writer, &message, count ? lines : &name_only, MAX(count, 1),
			      shown_function(writer->profile, id));
}

static uint64_t root_id(const struct writer *writer, size_t frame)
{
	return LOCATION_ID(profile_location_count(writer->profile) + frame);
}

static bool put_root(struct writer *writer, size_t frame)
{
	Pprof__Location message = PPROF__LOCATION__INIT;

	message.id = root_id(writer, frame);
	message.is_label = true;
	return put_with_lines(writer, &message, &(struct profile_line){0}, 1,
			      encoder_string(writer->encoder, writer->roots.items[frame].name));
}

static void add_pprof_label(struct writer *writer, const struct label_kind *kind, label_value value)
{
	struct label_list *list = &writer->labels;
	Pprof__Label *label = &list->labels[list->count];

	if (!value)
		return;
	list->pointers[list->count++] = label;
	pprof__label__init(label);
	label->key = encoder_string(writer->encoder, kind->name);
	if (kind->is_text) {
		label->str = value;
		return;
	}
	label->num = label_number(value);
	/* pprof drops a 0 that has no unit, and CPU 0 is a CPU. */
	label->num_unit = label->key;
}

static void add_container_labels(struct writer *writer, const char *container)
{
	char copy[NAME_MAX + 1], *rest = copy;

	snprintf(copy, sizeof(copy), "%s", container);
	for (size_t i = 0; strchr(container, '/') && rest && i < ARRAY_SIZE(container_parts); i++)
		add_pprof_label(writer, &(struct label_kind){container_parts[i], .is_text = true},
				encoder_string(writer->encoder, strsep(&rest, "/")));
}

static bool prepare_labels(struct writer *writer, struct profile_sample sample)
{
	const struct profile *profile = writer->profile;

	memset(sample.parts, 0, sizeof(sample.parts));
	if (memcmp(&sample, &writer->labelled, sizeof(sample)) == 0)
		return true;
	writer->labelled = sample;
	writer->labels.count = writer->root_frames.count = 0;
	if (writer->with_event)
		add_pprof_label(writer, &(struct label_kind){PPROF_LABEL_EVENT, .is_text = true},
				profile->events.items[sample.event].name);
	for (enum label label = 0; label < LABEL_KINDS; label++)
		add_pprof_label(writer, &label_kinds[label], sample.labels[label]);
	add_container_labels(writer, profile_string(profile, sample.labels[LABEL_CONTAINER]));
	return frame_set_add_labels(&writer->root_set, profile, &sample, writer->with_event,
				    &writer->root_frames);
}

static bool list_locations(struct writer *writer, const struct profile_sample *sample)
{
	size_t depth, roots = writer->root_frames.count;

	writer->ids.count = 0;
	for (size_t part = STACK_PARTS; part--;) {
		const location_id *frames =
			profile_stack(writer->profile, sample->parts[part], &depth);

		if (!VEC_RESERVE(&writer->ids, writer->ids.count + depth + roots))
			return false;
		while (depth--) {
			writer->location_is_used[frames[depth]] = true;
			writer->ids.items[writer->ids.count++] = LOCATION_ID(frames[depth]);
		}
	}
	while (roots)
		writer->ids.items[writer->ids.count++] =
			root_id(writer, writer->root_frames.items[--roots]);
	return true;
}

static Pprof__Durations *describe_durations(const struct durations *durations,
					    Pprof__Durations *message)
{
	if (!durations)
		return NULL;
	pprof__durations__init(message);
	message->total_ns = durations->total_ns;
	message->shortest_ns = durations->shortest_ns;
	message->longest_ns = durations->longest_ns;
	message->first_bucket = durations->first;
	message->n_bucket = durations->count;
	message->bucket = durations->buckets;
	return message;
}

static bool put_sample(struct writer *writer, uint32_t index)
{
	const struct profile_sample *sample = profile_sample(writer->profile, index);
	struct sample_values counted = profile_values(writer->profile, index);
	Pprof__Sample message = PPROF__SAMPLE__INIT;
	Pprof__Durations durations;
	int64_t values[PPROF_TYPED_EVENTS + 1] = {0};
	size_t last = pprof_type_count(writer->profile) - 1;

	if (!prepare_labels(writer, *sample) || !list_locations(writer, sample))
		return false;
	values[last] = (int64_t)MIN(counted.weight, (uint64_t)INT64_MAX);
	if (last)
		values[sample->event] = values[last];
	message.n_value = last + 1;
	message.value = values;
	message.n_location_id = writer->ids.count;
	message.location_id = writer->ids.items;
	message.n_label = writer->labels.count;
	message.label = writer->labels.pointers;
	message.event = sample->event;
	message.hits = counted.hits;
	message.durations = describe_durations(counted.durations, &durations);
	if (counted.cells)
		message.cells = (ProtobufCBinaryData){counted.cells->size, counted.cells->bytes};
	encoder_put_sample(writer->encoder, &message);
	return true;
}

static bool put_profile(struct writer *writer)
{
	if (!pprof_put_header(writer->encoder, writer->profile) ||
	    !pprof_put_windows(writer->encoder, writer->profile))
		return false;
	for (uint32_t i = 0; i < profile_sample_count(writer->profile); i++)
		if (!put_sample(writer, i))
			return false;
	for (location_id id = 0; id < profile_location_count(writer->profile); id++)
		if (writer->location_is_used[id] && !put_location(writer, id))
			return false;
	if (!put_mappings(writer))
		return false;
	for (size_t frame = 0; frame < writer->roots.count; frame++)
		if (!put_root(writer, frame))
			return false;
	return true;
}

bool pprof_write(FILE *out, const struct rendering *rendering, struct error *err)
{
	const struct profile *profile = rendering->profile;
	AUTO(encoder_free) struct encoder *encoder = encoder_new(out, profile, err);
	AUTO_FREE bool *locations = calloc(profile_location_count(profile), sizeof(*locations));
	AUTO_FREE bool *mappings = calloc(profile_mapping_count(profile), sizeof(*mappings));
	struct writer writer = {profile,
				encoder,
				stacks_name_event(profile),
				locations,
				mappings,
				.root_set.frames = &writer.roots,
				.labelled.event = UINT32_MAX};

	if (!encoder)
		return false;

	bool put = locations && mappings && put_profile(&writer);

	VEC_FREE(&writer.lines);
	VEC_FREE(&writer.line_pointers);
	VEC_FREE(&writer.ids);
	VEC_FREE(&writer.roots);
	VEC_FREE(&writer.root_frames);
	frame_set_clear(&writer.root_set);
	return put ? encoder_finish(encoder, err) : error_no_memory(err);
}

void *pprof_encode(const struct profile *profile, size_t *size, struct error *err)
{
	AUTO_FREE char *bytes = NULL;
	FILE *out = open_memstream(&bytes, size);
	bool written = out && pprof_write(out, &(struct rendering){profile}, err) && !ferror(out);

	if (out && fclose(out) == 0 && written && bytes)
		return TAKE(bytes);
	error_no_memory(err);
	return NULL;
}
