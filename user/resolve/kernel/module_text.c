#include "resolve/kernel/module_text.h"

#include "util/basics.h"

/* Symbols further apart than this are in separate allocations. */
#define LARGEST_FUNCTION (128 * KIB)

struct module {
	const struct module_sources *sources;
	const char *name;
	const struct symbol_list *list;
	uint64_t base, limit; /* its text lies within these; both are 0 if it is not listed */
	uint64_t init_text; /* 0 once it is live */
	struct module_stubs stubs;
	bool is_loading;
};

/* Symbols that lie together in one piece of text. `last` is included. */
struct run {
	const struct symbol *first, *last;
	bool has_strong_symbol;
};

static bool lies_between(const struct symbol *before, uint64_t edge, const struct symbol *after)
{
	return before->address < edge && edge <= after->address;
}

static bool continues_run(const struct module *module, const struct symbol *last,
			  const struct symbol *next)
{
	return next->role != SYMBOL_DATA && next->address - last->address <= LARGEST_FUNCTION &&
	       !lies_between(last, module->base, next) &&
	       !lies_between(last, module->limit, next) &&
	       !lies_between(last, module->init_text, next) &&
	       next->address < module_stubs_after(&module->stubs, last->address);
}

static bool is_within_extent(const struct module *module, uint64_t address)
{
	return module->base <= address && address < module->limit;
}

static struct bound estimate_end(const struct module *module, uint64_t last)
{
	const struct module_sources *sources = module->sources;
	uint64_t size = sources->sizer ? sources->sizer->size_at(sources->sizer->context, last) : 0;

	if (size)
		return (struct bound){address_after(last, size), "kernel"};
	if (sources->root && sources->parts_adjoin && is_within_extent(module, last)) {
		uint64_t data = module_first_data(sources->root, module->name, last + 1,
						  MIN(module->limit, last + LARGEST_FUNCTION));

		if (data)
			return (struct bound){data, "sys/module"};
	}
	return (struct bound){end_of_page(last), "page-end"};
}

static struct bound end_of_run(const struct module *module, const struct run *run)
{
	const struct symbol *next = run->last + 1;
	struct bound end = estimate_end(module, run->last->address);
	uint64_t stubs = module_stubs_after(&module->stubs, run->last->address);

	if (stubs < end.address)
		end = (struct bound){stubs, "sys/module"};
	if (next < module->list->symbols.items + module->list->symbols.count &&
	    next->address < end.address)
		end = (struct bound){next->address, "kallsyms:next-symbol"};
	if (is_within_extent(module, run->last->address) && module->limit < end.address)
		end = (struct bound){module->limit, "modules"};
	return end;
}

static bool add_run(const struct module *module, const struct run *run, code_segments *segments,
		    struct error *err)
{
	const char *root = module->sources->root;
	bool is_at_base = is_within_extent(module, run->first->address) &&
			  (run->first == module->list->symbols.items ||
			   run->first[-1].address < module->base);
	struct bound start = is_at_base
				     ? (struct bound){module->base, "modules"}
				     : (struct bound){run->first->address, "kallsyms:first-symbol"};
	struct code_segment *segment = code_segments_add(
		segments, module->is_loading && !is_at_base ? SEGMENT_MODULE_INIT : SEGMENT_MODULE,
		module->name, start, end_of_run(module, run), module->list, err);

	if (!segment)
		return false;
	segment->certain_end = address_after(run->last->address, 1);
	if (root)
		segment->build_id = module_build_id(root, module->name);
	return true;
}

static bool add_runs(const struct module *module, code_segments *segments, struct error *err)
{
	const struct symbol *symbols = module->list->symbols.items;
	size_t count = module->list->symbols.count;

	for (size_t i = 0; i < count; i++) {
		struct run run = {.first = &symbols[i]};

		if (run.first->role == SYMBOL_DATA)
			continue;
		for (;; i++) {
			run.last = &symbols[i];
			run.has_strong_symbol |=
				symbol_names_code(run.last->role) && run.last->role != SYMBOL_WEAK;
			if (i + 1 == count || !continues_run(module, run.last, &symbols[i + 1]))
				break;
		}
		/* A module that is loading lists its weak imports, at their addresses elsewhere. */
		if ((run.has_strong_symbol || is_within_extent(module, run.first->address)) &&
		    !add_run(module, &run, segments, err))
			return false;
	}
	return true;
}

static bool add_module(const struct module_sources *sources, const char *name,
		       code_segments *segments, struct error *err)
{
	const struct listed_module *listed = modules_find(sources->listing, name);
	struct module module = {sources, name, kallsyms_of(sources->kallsyms, name)};

	if (listed && listed->base) {
		module.base = listed->base;
		module.limit = address_after(listed->base, listed->size);
		module.is_loading = listed->state == MODULE_LOADING;
	}
	if (module.is_loading && sources->root)
		module.init_text = module_section(sources->root, name, ".init.text");
	if (sources->root)
		module.stubs = module_stubs_read(sources->root, name, module.is_loading);
	return add_runs(&module, segments, err);
}

/*
 * Base and size name nothing. They are all there is to show of a module without symbols, and they
 * keep core functions from naming the data of a module that lies among them.
 */
static bool needs_extent(const struct kallsyms *kallsyms, const struct listed_module *module)
{
	uint64_t start, end;

	return !kallsyms_of(kallsyms, module->name) ||
	       (markers_find(&kallsyms->markers, "_stext", &start) &&
		markers_find(&kallsyms->markers, "_etext", &end) && start <= module->base &&
		module->base < end);
}

bool module_text_add(const struct module_sources *sources, code_segments *segments,
		     struct error *err)
{
	for (uint32_t id = 0; id < intern_count(&sources->kallsyms->owners); id++) {
		const char *owner = intern_key(&sources->kallsyms->owners, id);

		if (!kallsyms_owner_is_generated(owner) &&
		    !add_module(sources, owner, segments, err))
			return false;
	}
	VEC_FOR_EACH(module, sources->listing)
		if (module->base && needs_extent(sources->kallsyms, module) &&
		    !code_segments_add(
			    segments, SEGMENT_MODULE_EXTENT, module->name,
			    (struct bound){module->base, "modules"},
			    (struct bound){address_after(module->base, module->size), "modules"},
			    NULL, err))
			return false;
	return true;
}
