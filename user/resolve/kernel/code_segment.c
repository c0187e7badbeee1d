#include "resolve/kernel/code_segment.h"

#include "util/basics.h"
#include "util/scope.h"

#define BPF_NAME_PREFIX "bpf_prog_"
#define BPF_TAG_DIGITS 16

void code_segment_free(void *payload)
{
	struct code_segment *segment = payload;

	if (segment)
		symbol_table_free(segment->symbols);
	free(segment);
}

struct code_segment *code_segments_add(code_segments *segments, enum segment_kind kind,
				       const char *owner, struct bound start, struct bound end,
				       const struct symbol_list *symbols, struct error *err)
{
	size_t owner_size = strlen(owner) + 1;
	struct code_segment *segment = calloc(1, sizeof(*segment) + owner_size);

	if (segment && symbols)
		segment->symbols = symbol_table_new(symbols, start.address, end.address);
	if (!segment || (symbols && !segment->symbols) || !VEC_PUSH(segments, segment)) {
		code_segment_free(segment);
		error_no_memory(err);
		return NULL;
	}
	segment->kind = kind;
	segment->start = start;
	segment->end = end;
	segment->certain_end = end.address;
	memcpy(segment->owner, owner, owner_size);
	return segment;
}

static struct build_id tag_in(const char *name)
{
	struct build_id tag = {0};

	if (starts_with(name, BPF_NAME_PREFIX)) {
		name += strlen(BPF_NAME_PREFIX);
		if (strspn(name, "0123456789abcdef") == BPF_TAG_DIGITS)
			memcpy(tag.hex, name, BPF_TAG_DIGITS);
	}
	return tag;
}

struct code_segment *code_segments_add_function(code_segments *segments, const char *owner,
						const char *name, struct bound start,
						struct bound end, struct error *err)
{
	AUTO_CLEAR(symbol_list_clear) struct symbol_list one = {0};
	struct code_segment *segment = NULL;

	if (symbol_list_add(&one, start.address, name[0] ? SYMBOL_FUNCTION : SYMBOL_BOUNDARY, name))
		segment = code_segments_add(segments, SEGMENT_GENERATED, owner, start, end, &one,
					    err);
	else
		error_no_memory(err);
	if (segment)
		segment->build_id = tag_in(name);
	return segment;
}

static int by_start(const void *left, const void *right)
{
	const struct code_segment *const *a = left, *const *b = right;

	return COMPARE((*a)->start.address, (*b)->start.address);
}

static const struct code_segment *first_from(const code_segments *segments, uint64_t address)
{
	size_t first = VEC_COUNT_BEFORE(item, segments, (*item)->start.address < address);

	return first < segments->count ? segments->items[first] : NULL;
}

void code_segments_clip_estimates(code_segments *segments)
{
	VEC_SORT(segments, by_start);
	VEC_FOR_EACH(item, segments) {
		struct code_segment *segment = *item;
		const struct code_segment *next = first_from(segments, segment->certain_end);

		if (next && next->start.address < segment->end.address)
			segment->end = (struct bound){next->start.address, "next-segment"};
	}
}

void code_segments_clear(code_segments *segments)
{
	VEC_FOR_EACH(segment, segments)
		code_segment_free(*segment);
	VEC_FREE(segments);
}

bool code_segment_claim(struct code_segment **segment, uint64_t born, struct segment_map *map,
			struct error *err)
{
	/* Modules and generated code share a priority, so the smaller range wins. */
	struct claim claim = {
		.start = (*segment)->start.address,
		.end = (*segment)->end.address,
		.born = born,
		.died = SEGMENT_FOREVER,
		.priority = MIN((*segment)->kind, SEGMENT_MODULE),
		.payload = *segment,
	};

	if (!segment_map_add(map, &claim))
		return error_no_memory(err);
	(*segment)->serial = map->added;
	*segment = NULL;
	return true;
}
