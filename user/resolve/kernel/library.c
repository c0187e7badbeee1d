/* The public interface: one survey, frozen into flat arrays. */
#include "resolve/kernel/resolver.h"

#include "resolve/kernel/symbol_sources.h"
#include "util/basics.h"

/* Never grows: it is the size that the first version's callers pass. */
#define FIRST_OPTIONS_SIZE (offsetof(struct kpr_options, warn_context) + sizeof(void *))

_Static_assert(KPR_ERROR_SIZE >= sizeof(((struct error *)NULL)->message), "as the header says");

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

static void note_sources(struct kpr_resolver *resolver, const struct survey_request *request,
			 const struct survey *survey)
{
	resolver->kernel = survey->kernel;
	markers_find(&survey->markers, "_text", &resolver->text_address);
	if (!survey->has_vmlinux)
		return;
	resolver->vmlinux = sysroot_path("", request->vmlinux);
	resolver->vmlinux_slide = survey->vmlinux_slide;
	resolver->keeps_link_addresses = !request->kallsyms && !request->anchor.name;
}

struct kpr_resolver *resolver_open(const struct kpr_options *options, struct error *err)
{
	AUTO(kpr_close) struct kpr_resolver *resolver = allocate_zeroed(sizeof(*resolver), err);
	AUTO_CLEAR(survey_clear) struct survey survey = {0};
	struct symbol_sources sources;

	if (!resolver || !symbol_sources_choose(options, &sources, err) ||
	    !symbol_sources_survey(&sources, &survey, err) || !freeze(resolver, &survey, err))
		return NULL;
	note_sources(resolver, &sources.request, &survey);
	return TAKE(resolver);
}

void resolver_warn_of_link_addresses(const struct kpr_resolver *resolver,
				     const struct kpr_options *options)
{
	if (resolver->keeps_link_addresses)
		warnings_add(&(struct warnings){options->warn, options->warn_context},
			     "%s keeps its link addresses, since %s; if its kernel was relocated, "
			     "give that kernel's kallsyms or an anchor",
			     options->vmlinux,
			     options->modules || options->kcore
				     ? "nothing says where it ran"
				     : "it is from another build than the running kernel");
}

struct kpr_resolver *kpr_open(const struct kpr_options *options, char *error, size_t error_size)
{
	struct kpr_options known = {0};
	struct error err;
	struct kpr_resolver *resolver =
		copy_options(options, &known, &err) ? resolver_open(&known, &err) : NULL;

	if (resolver)
		resolver_warn_of_link_addresses(resolver, &known);
	else if (error_size)
		snprintf(error, error_size, "%s", err.message);
	return resolver;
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

const struct code_segment *resolver_segment_at(const struct kpr_resolver *resolver,
					       uint64_t address)
{
	const struct segment *segment = resolver->segments.items;

	if (!segment)
		return NULL;
	for (size_t left = resolver->segments.count; left > 1; left -= left / 2)
		segment += segment[left / 2].start <= address ? left / 2 : 0;
	return segment->start <= address && address < segment->end ? segment->claim->payload : NULL;
}

const struct code_segment *resolver_text_of(const struct kpr_resolver *resolver, const char *owner)
{
	VEC_FOR_EACH(part, &resolver->segments) {
		const struct code_segment *whole = part->claim->payload;

		if ((whole->kind == SEGMENT_CORE || whole->kind == SEGMENT_MODULE) &&
		    equals(whole->owner, owner))
			return whole;
	}
	return NULL;
}

bool kpr_lookup(const struct kpr_resolver *resolver, uint64_t address, unsigned int flags,
		struct kpr_symbol *symbol)
{
	uint64_t code = flags & KPR_RETURN_ADDRESS ? address - 1 : address, start;
	const struct code_segment *segment = resolver_segment_at(resolver, code);
	const char *name = segment ? code_segment_find(segment, code, &start) : NULL;

	*symbol = (struct kpr_symbol){name, segment ? segment->owner : NULL,
				      name ? address - start : 0};
	return name;
}

const struct kpr_segment *kpr_segment_at(const struct kpr_resolver *resolver, size_t index)
{
	return index < resolver->segments.count ? &resolver->descriptions[index] : NULL;
}
