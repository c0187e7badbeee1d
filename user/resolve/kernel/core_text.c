#include "resolve/kernel/core_text.h"

#include "util/basics.h"

#define SOURCE(core, what) ((core)->from_vmlinux ? "vmlinux:" what : "kallsyms:" what)
#define FIND_BOUND(core, marker, bound) find_bound(core, marker, SOURCE(core, marker), bound)

static bool find_bound(const struct core_symbols *core, const char *marker, const char *source,
		       struct bound *bound)
{
	bound->source = source;
	return markers_find(core->markers, marker, &bound->address);
}

static bool find_start(const struct core_symbols *core, struct bound *start)
{
	if (FIND_BOUND(core, "_stext", start) || FIND_BOUND(core, "_text", start))
		return true;
	VEC_FOR_EACH(symbol, &core->list->symbols) {
		if (symbol_names_code(symbol->role)) {
			*start = (struct bound){symbol->address, SOURCE(core, "first-symbol")};
			return true;
		}
	}
	return false;
}

/*
 * Without _etext nothing tells the size of the last function, so it stays unnamed; unless kcore
 * ends the image right behind it.
 */
static struct bound fallback_end(const struct core_symbols *core, const struct kcore *kcore,
				 uint64_t start, const char *missing,
				 const struct warnings *warnings)
{
	const struct kcore_range *image = kcore_range_at(kcore, start);
	struct bound end = {start, SOURCE(core, "last-symbol")};
	uint64_t limit = image ? image->end : UINT64_MAX, init;

	warnings_add(warnings,
		     "%s has no %s, so it seems truncated; code past its last symbol stays unknown",
		     core->path, missing);
	if (markers_find(core->markers, "_sinittext", &init) && init > start)
		limit = MIN(limit, init);
	for (size_t i = symbol_list_search(core->list, start); i < core->list->symbols.count; i++) {
		const struct symbol *symbol = &core->list->symbols.items[i];

		if (symbol->address >= limit || symbol->role == SYMBOL_DATA)
			break;
		end.address = symbol->address;
	}
	if (image && limit == image->end && limit - end.address <= SMALLEST_PAGE)
		return (struct bound){limit, "kcore"};
	return end;
}

static bool add_text(const struct core_symbols *core, struct bound start, struct bound end,
		     code_segments *segments, struct error *err)
{
	if (end.address < start.address || end.address - start.address > SYMBOL_TABLE_MAX_SPAN)
		return error_set(
			err, "%s is damaged: its text runs from %jx to %jx; does it mix two boots?",
			core->path, (uintmax_t)start.address, (uintmax_t)end.address);

	struct code_segment *segment = code_segments_add(segments, SEGMENT_CORE, OWNER_KERNEL,
							 start, end, core->list, err);

	if (segment)
		segment->build_id = core->build_id;
	return segment;
}

bool core_text_add(const struct core_symbols *core, const struct kcore *kcore,
		   const struct warnings *warnings, code_segments *segments, struct error *err)
{
	struct bound start, end;

	if (!find_start(core, &start))
		return true;
	if (!FIND_BOUND(core, "_etext", &end))
		end = fallback_end(core, kcore, start.address, "_etext", warnings);
	if (!add_text(core, start, end, segments, err))
		return false;
	/* Freed after boot, but the idle task of the first CPU never returns from start_kernel. */
	if (!FIND_BOUND(core, "_sinittext", &start))
		return true;
	if (!FIND_BOUND(core, "_einittext", &end))
		end = fallback_end(core, kcore, start.address, "_einittext", warnings);
	return add_text(core, start, end, segments, err);
}
