#include "resolve/kernel/generated_code.h"

#include "util/basics.h"
#include "util/scope.h"

#define OWNER_FTRACE "__builtin__ftrace"
#define OWNER_KPROBES "__builtin__kprobes"

const char *generated_code_owner(const char *name)
{
	if (starts_with(name, "ftrace_"))
		return OWNER_FTRACE;
	return starts_with(name, "kprobe_") ? OWNER_KPROBES : OWNER_BPF;
}

/* On ppc64le it lies unaligned inside core text, where the next function must end it. */
static struct bound end_of_probe_page(const struct generated_sources *sources, uint64_t start)
{
	const struct symbol_list *core = &sources->kallsyms->core;
	size_t next = symbol_list_search(core, address_after(start, 1));
	struct bound end = {address_after(start, sources->page_size), "page-size"};

	if (next < core->symbols.count && core->symbols.items[next].address < end.address)
		return (struct bound){core->symbols.items[next].address, "kallsyms:next-symbol"};
	return end;
}

static struct bound estimate_end(const struct generated_sources *sources, const char *owner,
				 uint64_t start)
{
	if (equals(owner, OWNER_KPROBES))
		return end_of_probe_page(sources, start);

	uint64_t size =
		sources->sizer ? sources->sizer->size_at(sources->sizer->context, start) : 0;

	return size ? (struct bound){address_after(start, size), "kernel"}
		    : (struct bound){end_of_page(start), "page-end"};
}

static bool add_owner(const struct generated_sources *sources, const char *owner,
		      const struct intern *known, code_segments *segments, struct error *err)
{
	const struct symbol_list *list = kallsyms_of(sources->kallsyms, owner);

	VEC_FOR_EACH(symbol, &list->symbols) {
		if (!symbol_names_code(symbol->role) ||
		    intern_find(known, &symbol->address, sizeof(symbol->address)) != INTERN_NONE)
			continue;

		struct code_segment *segment = code_segments_add_function(
			segments, owner, symbol_name(list, symbol),
			(struct bound){symbol->address, "kallsyms"},
			estimate_end(sources, owner, symbol->address), err);

		if (!segment)
			return false;
		segment->certain_end = address_after(symbol->address, 1);
	}
	return true;
}

bool generated_code_add(const struct generated_sources *sources, code_segments *segments,
			struct error *err)
{
	AUTO_CLEAR(intern_clear) struct intern known = {0};

	VEC_FOR_EACH(segment, segments)
		if ((*segment)->kind == SEGMENT_GENERATED &&
		    intern_add(&known, &(*segment)->start.address, sizeof(uint64_t)) == INTERN_NONE)
			return error_no_memory(err);
	for (uint32_t id = 0; id < intern_count(&sources->kallsyms->owners); id++) {
		const char *owner = intern_key(&sources->kallsyms->owners, id);

		if (kallsyms_owner_is_generated(owner) &&
		    !add_owner(sources, owner, &known, segments, err))
			return false;
	}
	return true;
}
