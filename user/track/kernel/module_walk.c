#include "track/kernel/module_walk.h"

#include "util/basics.h"

#include <fcntl.h>
#include <unistd.h>

/* The kernel looks at all of a module's symbols for each answer, so a walk is quadratic. */
#define MOST_BYTES_WALKED MIB
/* A section may begin with padding that has no symbol. No instruction is shorter on s390. */
#define SEARCH_STEP 2
#define MOST_PADDING 32
/* Every module has it, for as long as it is in sysfs. */
#define OWN_SECTION ".gnu.linkonce.this_module"

struct walk {
	struct kernel_lookup *lookup;
	const struct listed_module *module;
	enum segment_kind kind;
	uint64_t start, limit;
	uint64_t section; /* past any stubs at the start; or 0 */
};

static bool ask(const struct walk *walk, uint64_t address, struct kernel_answer *answer)
{
	return kernel_lookup_ask(walk->lookup, address, answer) &&
	       equals(answer->module, walk->module->name) && !answer->offset;
}

/* 0 if there is none. */
static uint64_t function_near(const struct walk *walk, uint64_t start)
{
	struct kernel_answer answer;

	for (uint64_t at = start; start && at <= start + MOST_PADDING; at += SEARCH_STEP)
		if (ask(walk, at, &answer))
			return at;
	return 0;
}

/* The size that the kernel gives a function includes any call stubs that follow it. */
static bool add_function(struct symbol_list *list, uint64_t address,
			 const struct kernel_answer *function, const struct module_stubs *stubs)
{
	uint64_t next_stubs = module_stubs_after(stubs, address);

	return symbol_list_add(list, address, symbol_role_of(function->name, SYMBOL_FUNCTION),
			       function->name) &&
	       (next_stubs - address >= function->size ||
		symbol_list_add(list, next_stubs, SYMBOL_BOUNDARY, NULL));
}

/* The kernel gives whatever follows the text a size of 0 or less, which ends the walk. */
static bool list_functions(const struct walk *walk, struct symbol_list *list, uint64_t *end)
{
	struct kernel_answer answer;
	uint64_t address = function_near(walk, walk->start);
	struct module_stubs stubs =
		module_stubs_read("", walk->module->name, walk->kind == SEGMENT_MODULE_INIT);

	if (!address)
		address = function_near(walk, walk->section);
	for (; address >= walk->start && address < walk->limit && ask(walk, address, &answer) &&
	       answer.size && answer.size <= walk->limit - address;
	     address += answer.size)
		if (!add_function(list, address, &answer, &stubs))
			return false;
	*end = address;
	return true;
}

static bool add_text(const struct walk *walk, code_segments *segments, struct error *err)
{
	struct symbol_list list = {0};
	struct bound start = {walk->start, "modules"}, end = {.source = "kernel"};
	bool added = list_functions(walk, &list, &end.address) || error_no_memory(err);

	if (added && list.symbols.count) {
		struct code_segment *segment = code_segments_add(
			segments, walk->kind, walk->module->name, start, end, &list, err);

		if (segment)
			segment->build_id = module_build_id("", walk->module->name);
		added = segment;
	}
	symbol_list_clear(&list);
	return added;
}

/* The module's other text may follow without a gap. */
static uint64_t limit_of(const struct listed_module *module, uint64_t start, uint64_t other_start)
{
	uint64_t limit = address_after(start, module->size);

	return other_start > start ? MIN(limit, other_start) : limit;
}

/* 0 if it has none apart: PowerPC keeps it inside the text, which the call stubs end. */
static uint64_t init_text_of(const struct listed_module *module)
{
	uint64_t init = module_section("", module->name, ".init.text");
	struct module_stubs stubs = module_stubs_read("", module->name, false);
	uint64_t text_end = module_stubs_after(&stubs, module->base);

	return init > module->base && init < text_end && text_end != UINT64_MAX ? 0 : init;
}

static bool add_module(struct kernel_lookup *lookup, const struct listed_module *module,
		       code_segments *segments, bool *is_done, struct error *err)
{
	uint64_t base = module->base, init = init_text_of(module);
	struct walk text = {lookup,
			    module,
			    SEGMENT_MODULE,
			    base,
			    limit_of(module, base, init),
			    module_section("", module->name, ".text")};
	struct walk init_text = {lookup, module, SEGMENT_MODULE_INIT, init,
				 limit_of(module, init, base)};
	size_t segments_before = segments->count;

	if (base && !add_text(&text, segments, err))
		return false;
	/* No function was found, although the module is still there. */
	if (base && segments->count == segments_before &&
	    module_section("", module->name, OWN_SECTION))
		*is_done = false;
	return !init || module->state != MODULE_LOADING || add_text(&init_text, segments, err);
}

static bool can_walk(const struct module_history *history, const module_listing *listing)
{
	uint64_t bytes = 0;

	VEC_FOR_EACH(module, listing) {
		if (!module_history_lacks(history, module))
			continue;

		struct path section = module_path("", module->name, "sections", OWN_SECTION);

		/* Only root may read where the sections are. */
		if (faccessat(AT_FDCWD, section.text, R_OK, AT_EACCESS) && errno == EACCES)
			return false;
		bytes += module->size;
	}
	return bytes <= MOST_BYTES_WALKED;
}

bool module_walk_survey(struct kernel_lookup *lookup, const struct module_history *history,
			struct survey *survey, bool *is_done, struct error *err)
{
	survey->began_ns = clock_ns(CLOCK_MONOTONIC);
	if (!modules_read(SYSROOT_MODULES, NULL, &survey->modules, err))
		return false;
	*is_done = can_walk(history, &survey->modules) && kernel_lookup_works(lookup);
	VEC_FOR_EACH(module, &survey->modules)
		if (*is_done && module_history_lacks(history, module) &&
		    !add_module(lookup, module, &survey->segments, is_done, err))
			return false;
	survey->ended_ns = clock_ns(CLOCK_MONOTONIC);
	return true;
}
