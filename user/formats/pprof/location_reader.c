#include "formats/pprof/location_reader.h"

#include "profile/merge.h"

#include <limits.h>

static size_t length_of(const struct decoder *decoder, string_id id)
{
	return intern_size(&decoder->profile->strings, id);
}

static bool read_mapping(struct decoder *decoder, struct location_table *table,
			 const Pprof__Mapping *stored)
{
	struct profile_mapping mapping = {stored->memory_start, stored->memory_limit,
					  stored->file_offset,
					  decoder_string(decoder, stored->filename),
					  decoder_string(decoder, stored->build_id)};

	if (!VEC_PUSH(&table->mappings, profile_add_mapping(decoder->profile, &mapping)))
		return decoder_no_memory(decoder);
	return id_index_add(decoder, &table->mapping_ids, stored->id);
}

static bool read_lines(struct decoder *decoder, struct location_table *table,
		       const Pprof__Location *stored)
{
	table->lines.count = 0;
	for (size_t i = 0; i < stored->n_line; i++) {
		uint32_t place =
			id_index_find(decoder, &table->function_ids, stored->line[i]->function_id);

		if (place == INTERN_NONE)
			return false;

		const Pprof__Function *function = decoder->file->function[place];
		struct profile_line line = {decoder_string(decoder, function->name),
					    decoder_string(decoder, function->filename),
					    (uint32_t)stored->line[i]->line};

		if (!VEC_PUSH(&table->lines, line))
			return decoder_no_memory(decoder);
	}
	return true;
}

static void describe_ours(struct decoder *decoder, struct location_table *table,
			  const Pprof__Location *stored, struct profile_location *location)
{
	location->kind = (uint32_t)stored->kind <= CODE_JIT ? (uint32_t)stored->kind : CODE_NONE;
	location->function = decoder_string(decoder, stored->symbol);
	location->offset = stored->offset;
	location->flags = (stored->has_offset ? LOCATION_NAMED : 0) |
			  (stored->is_bounded && !stored->has_offset ? LOCATION_BOUNDED : 0) |
			  (stored->is_return ? LOCATION_RETURN : 0) |
			  (stored->is_inlined ? LOCATION_INLINED : 0);
	if (!stored->has_source)
		table->lines.count = 0;
	if (table->lines.count)
		table->lines.items[table->lines.count - 1].function =
			decoder_string(decoder, stored->source_function);
}

/* Other programs say only which file the code came from. An unknown one stays of no kind. */
static enum code_kind kind_of_file(const char *path)
{
	if (starts_with(path, "[kernel") || starts_with(basename(path), "vmlinux"))
		return CODE_CORE;
	if (ends_with(path, ".ko") || strstr(path, ".ko."))
		return CODE_MODULE;
	return path[0] == '/' ? CODE_USER : CODE_NONE;
}

static void describe_foreign(struct decoder *decoder, const struct location_table *table,
			     struct profile_location *location)
{
	struct profile *profile = decoder->profile;
	const char *path =
		profile_string(profile, profile_mapping(profile, location->mapping)->name);
	char name[NAME_MAX + sizeof("[]")] = PROFILE_UNKNOWN;

	location->kind = kind_of_file(path);
	if (table->lines.count)
		location->function = table->lines.items[table->lines.count - 1].function;
	if (location->function)
		return;
	if (location->kind == CODE_USER)
		snprintf(name, sizeof(name), "[%.*s]", NAME_MAX, basename(path));
	location->function = profile_add_string(profile, name);
}

static struct read_location add_location(struct decoder *decoder, struct location_table *table,
					 const Pprof__Location *stored, mapping_id mapping)
{
	struct profile_location location = {.address = stored->address, .mapping = mapping};
	size_t owner = length_of(decoder, profile_mapping(decoder->profile, mapping)->name);

	if (decoder->is_ours)
		describe_ours(decoder, table, stored, &location);
	else
		describe_foreign(decoder, table, &location);

	struct read_location read = {profile_merge_location(decoder->profile, location,
							    table->lines.items, table->lines.count),
				     (uint32_t)MAX(table->lines.count, 1),
				     FRAME_COST + length_of(decoder, location.function)};

	decoder_spend(decoder, owner);
	VEC_FOR_EACH(line, &table->lines) {
		decoder_spend(decoder, owner + length_of(decoder, line->file));
		if (line->function != location.function || line != table->lines.items)
			read.cost += FRAME_COST + length_of(decoder, line->function);
	}
	return read;
}

static bool read_location(struct decoder *decoder, struct location_table *table,
			  const Pprof__Location *stored)
{
	struct read_location read = {0};
	mapping_id mapping = 0;

	if (stored->mapping_id) {
		uint32_t place = id_index_find(decoder, &table->mapping_ids, stored->mapping_id);

		if (place == INTERN_NONE)
			return false;
		mapping = table->mappings.items[place];
	}
	if (!(decoder->is_ours && stored->is_label) && read_lines(decoder, table, stored))
		read = add_location(decoder, table, stored, mapping);
	if (!VEC_PUSH(&table->locations, read))
		return decoder_no_memory(decoder);
	return id_index_add(decoder, &table->location_ids, stored->id);
}

bool location_table_read(struct decoder *decoder, struct location_table *table)
{
	const Pprof__Profile *file = decoder->file;

	for (size_t i = 0; i < file->n_mapping && !decoder->failed; i++)
		read_mapping(decoder, table, file->mapping[i]);
	for (size_t i = 0; i < file->n_function && !decoder->failed; i++)
		id_index_add(decoder, &table->function_ids, file->function[i]->id);
	for (size_t i = 0; i < file->n_location && !decoder->failed; i++)
		read_location(decoder, table, file->location[i]);
	return !decoder->failed;
}

void location_table_clear(struct location_table *table)
{
	intern_clear(&table->mapping_ids.ids);
	intern_clear(&table->function_ids.ids);
	intern_clear(&table->location_ids.ids);
	VEC_FREE(&table->mappings);
	VEC_FREE(&table->locations);
	VEC_FREE(&table->lines);
}

const struct read_location *location_table_find(struct decoder *decoder,
						const struct location_table *table, uint64_t id)
{
	uint32_t place = id_index_find(decoder, &table->location_ids, id);

	return place == INTERN_NONE ? NULL : &table->locations.items[place];
}
