/* The public interface: one survey, frozen into flat arrays. */
#include "kprobe-resolve.h"

#include "resolve/kernel/symbol_sources.h"
#include "util/basics.h"
#include "util/scope.h"

/* Never grows: it is the size that the first version's callers pass. */
#define FIRST_OPTIONS_SIZE (offsetof(struct kpr_options, warn_context) + sizeof(void *))

_Static_assert(KPR_ERROR_SIZE >= sizeof(((struct error *)NULL)->message), "as the header says");

struct kpr_resolver {
	struct segment_map map;
	segment_list segments;
	struct kpr_segment *descriptions; /* one for each of `segments` */
};

DEFINE_AUTO(struct kpr_resolver *, kpr_close)

static bool copy_options(const struct kpr_options *given, struct kpr_options *options,
			 struct error *err)
{
	if (!given)
		return true;
	if (given->size < FIRST_OPTIONS_SIZE)
		return error_set(err, "kpr_options.size is too small; set it to the struct's size");
	for (size_t at = sizeof(*options); at < given->size; at++)
		if (((const char *)given)[at])
			return error_set(err, "kpr_options has an option that this version of "
					      "libkprobe-resolve does not know; upgrade it");
	memcpy(options, given, MIN(given->size, sizeof(*options)));
	return true;
}

static const char *source_of(const struct code_segment *whole, struct bound own, uint64_t address)
{
	if (own.address == address)
		return own.source;
	return whole->kind == SEGMENT_MEMORY ? "kcore:overlap" : "overlap";
}

static bool freeze(struct kpr_resolver *resolver, struct survey *survey, struct error *err)
{
	VEC_FOR_EACH(segment, &survey->segments)
		if (!code_segment_claim(segment, 0, &resolver->map, err))
			return false;
	if (!segment_map_flatten(&resolver->map, 0, &resolver->segments))
		return error_no_memory(err);
	resolver->descriptions = calloc(resolver->segments.count + 1, sizeof(struct kpr_segment));
	if (!resolver->descriptions)
		return error_no_memory(err);
	for (size_t i = 0; i < resolver->segments.count; i++) {
		const struct segment *part = &resolver->segments.items[i];
		const struct code_segment *whole = part->claim->payload;

		resolver->descriptions[i] = (struct kpr_segment){
			.start = part->start,
			.end = part->end,
			.owner = whole->owner,
			.start_source = source_of(whole, whole->start, part->start),
			.end_source = source_of(whole, whole->end, part->end),
			.build_id = whole->build_id.hex,
		};
	}
	return true;
}

struct kpr_resolver *kpr_open(const struct kpr_options *options, char *error, size_t error_size)
{
	AUTO(kpr_close) struct kpr_resolver *resolver = calloc(1, sizeof(*resolver));
	struct kpr_options known = {0};
	struct symbol_sources sources;
	AUTO_CLEAR(survey_clear) struct survey survey = {0};
	struct error err;
	bool opened = (resolver || error_no_memory(&err)) && copy_options(options, &known, &err) &&
		      symbol_sources_choose(&known, &sources, &err) &&
		      symbol_sources_survey(&sources, &survey, &err) &&
		      freeze(resolver, &survey, &err);

	if (opened)
		return TAKE(resolver);
	if (error_size)
		snprintf(error, error_size, "%s", err.message);
	return NULL;
}

void kpr_close(struct kpr_resolver *resolver)
{
	if (!resolver)
		return;
	free(resolver->descriptions);
	VEC_FREE(&resolver->segments);
	segment_map_clear(&resolver->map, code_segment_free);
	free(resolver);
}

static const struct code_segment *segment_of(const struct kpr_resolver *resolver, uint64_t address)
{
	const struct segment *segment = resolver->segments.items;

	if (!segment)
		return NULL;
	for (size_t left = resolver->segments.count; left > 1; left -= left / 2)
		segment += segment[left / 2].start <= address ? left / 2 : 0;
	return segment->start <= address && address < segment->end ? segment->claim->payload : NULL;
}

bool kpr_lookup(const struct kpr_resolver *resolver, uint64_t address, unsigned int flags,
		struct kpr_symbol *symbol)
{
	uint64_t code = flags & KPR_RETURN_ADDRESS ? address - 1 : address, start;
	const struct code_segment *segment = segment_of(resolver, code);
	const char *name = segment ? code_segment_find(segment, code, &start) : NULL;

	*symbol = (struct kpr_symbol){name, segment ? segment->owner : NULL,
				      name ? address - start : 0};
	return name;
}

const struct kpr_segment *kpr_segment_at(const struct kpr_resolver *resolver, size_t index)
{
	return index < resolver->segments.count ? &resolver->descriptions[index] : NULL;
}
