#include "resolve/kernel/ksymbol.h"

#include "resolve/kernel/generated_code.h"
#include "util/basics.h"
#include "util/scope.h"

struct ksymbol_record {
	struct perf_event_header header;
	uint64_t address;
	uint32_t length;
	uint16_t type, flags;
	char name[];
};

static bool is_generated(const struct claim *claim, const void *context __attribute__((unused)))
{
	return ((const struct code_segment *)claim->payload)->kind == SEGMENT_GENERATED;
}

/* Nothing reports the freeing of a module's init text, but other code in its place proves it. */
static bool is_displaced(const struct claim *claim, const void *context)
{
	return is_generated(claim, context) ||
	       ((const struct code_segment *)claim->payload)->kind == SEGMENT_MODULE_INIT;
}

bool ksymbol_apply(struct ksymbol_history *history, const struct perf_event_header *record,
		   uint64_t time, struct error *err)
{
	const struct ksymbol_record *symbol = (const void *)record;

	/* An interpreted program is reported at the interpreter's address, without a length. */
	if (!history->in_step || record->size <= sizeof(*symbol) || !symbol->length ||
	    !memchr(symbol->name, '\0', record->size - sizeof(*symbol)))
		return true;

	struct bound start = {symbol->address, "ksymbol"};
	struct bound end = {address_after(symbol->address, symbol->length), "ksymbol"};

	segment_map_end(history->map, start.address, end.address, time, is_displaced, NULL);
	/* A survey that ran meanwhile may have seen what was there before, or after. */
	if (time < history->surveyed_ns)
		segment_map_end(history->map, start.address, end.address, history->surveyed_ns,
				is_generated, NULL);
	if (symbol->flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER)
		return true;

	AUTO_CLEAR(code_segments_clear) code_segments one = {0};

	return code_segments_add_function(&one, generated_code_owner(symbol->name), symbol->name,
					  start, end, err) &&
	       code_segment_claim(one.items, time, history->map, err);
}

void ksymbol_lose(struct ksymbol_history *history, uint64_t time)
{
	if (!history->in_step)
		return;
	history->in_step = false;
	history->lost_ns = MAX(time, history->surveyed_ns) + 1;
	segment_map_cut(history->map, history->lost_ns, is_generated, NULL);
}

/* A program that is older than the loss, and was known in this place then, has never left it. */
static uint64_t birth_of(const struct ksymbol_history *history, const struct code_segment *segment)
{
	uint64_t known_ns = history->lost_ns - 1;

	if (!history->lost_ns || !segment->loaded_ns || segment->loaded_ns > known_ns)
		return history->surveyed_ns;

	const struct claim *before =
		segment_map_find(history->map, segment->start.address, known_ns, known_ns).claim;
	const struct code_segment *known = before ? before->payload : NULL;

	if (known && known->start.address == segment->start.address &&
	    known->end.address == segment->end.address &&
	    equals(known->build_id.hex, segment->build_id.hex))
		return before->born;
	return history->surveyed_ns;
}

bool ksymbol_adopt(struct ksymbol_history *history, struct survey *survey, struct error *err)
{
	history->in_step = true;
	history->surveyed_ns = survey->ended_ns;
	VEC_FOR_EACH(segment, &survey->segments)
		if (*segment && (*segment)->kind == SEGMENT_GENERATED &&
		    !code_segment_claim(segment, birth_of(history, *segment), history->map, err))
			return false;
	return true;
}
