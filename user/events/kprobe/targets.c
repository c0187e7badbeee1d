#include "events/kprobe/targets.h"

#include "events/globs.h"
#include "events/suggestions.h"
#include "events/tracefs.h"
#include "resolve/kernel/kallsyms.h"
#include "util/basics.h"

#define LONGEST_SYMBOL 512

struct search {
	const char *kind; /* of the event, for messages */
	const char *module, *function; /* patterns; `module` may be NULL */
	struct kprobe_targets *targets;
	struct nearest nearest;
	bool has_seen_module;
	bool is_global; /* the symbol that is being visited */
	/* ftrace lists one name for each function, but a pattern may match an alias. */
	struct intern traceable_names, traceable_addresses;
};

/* The length of the name in the source code. */
static size_t kprobe_base_length(const char *symbol)
{
	return strcspn(symbol, ".");
}

/* Code that is jumped or fallen into, not called. */
static bool is_fragment(const char *symbol)
{
	return strstr(symbol, ".cold") || starts_with(symbol, "__pfx_") ||
	       starts_with(symbol, "__cfi_");
}

enum kprobe_match kprobe_name_match(const char *pattern, const char *symbol)
{
	size_t length = kprobe_base_length(symbol);
	char base[LONGEST_SYMBOL];

	if (!symbol[length] || strchr(pattern, '.'))
		return glob_matches(pattern, symbol) && !is_fragment(symbol) ? KPROBE_ENTRY
									     : KPROBE_NO_MATCH;
	snprintf(base, sizeof(base), "%.*s", (int)length, symbol);
	if (!length || !glob_matches(pattern, base) || is_fragment(symbol))
		return KPROBE_NO_MATCH;
	return strstr(symbol, ".part.") ? KPROBE_PART : KPROBE_ENTRY;
}

static bool contains(const struct intern *set, const void *key, size_t size)
{
	return intern_find(set, key, size) != INTERN_NONE;
}

static const char *keep(struct kprobe_targets *targets, const char *text)
{
	uint32_t id = intern_add(&targets->strings, text, strlen(text));

	return id == INTERN_NONE ? NULL : intern_key(&targets->strings, id);
}

/* Without ftrace's list, failed attaches find the untraceable functions, only more slowly. */
static bool load_traceable_names(struct search *search)
{
	AUTO_CLOSE int tracefs = tracefs_open(IGNORE_ERROR);
	AUTO_FREE char *text =
		tracefs < 0 ? NULL
			    : tracefs_read(tracefs, "available_filter_functions", IGNORE_ERROR);

	for (char *rest = text; rest && *rest;) {
		const char *line = strsep(&rest, "\n");

		if (intern_add(&search->traceable_names, line, strcspn(line, " ")) == INTERN_NONE)
			return false;
	}
	return true;
}

static bool is_in_wanted_module(const struct search *search, const char *module)
{
	if (module && kallsyms_owner_is_generated(module))
		return false;
	if (!search->module)
		return true;
	return module ? glob_matches(search->module, module)
		      : glob_matches(search->module, "kernel") || equals(search->module, "vmlinux");
}

static bool consider(void *context, uint64_t address, const char *name, const char *module)
{
	struct search *search = context;
	struct kprobe_targets *targets = search->targets;

	if (!is_in_wanted_module(search, module))
		return true;
	search->has_seen_module = true;
	if (contains(&search->traceable_names, name, strlen(name)) &&
	    intern_add(&search->traceable_addresses, &address, sizeof(address)) == INTERN_NONE)
		return false;

	enum kprobe_match match = kprobe_name_match(search->function, name);

	if (match == KPROBE_NO_MATCH)
		return true;

	struct kprobe_target target = {address, keep(targets, name),
				       module ? keep(targets, module) : NULL, match == KPROBE_PART,
				       search->is_global};

	return target.name && (target.module || !module) && VEC_PUSH(&targets->functions, target);
}

static bool offer(void *context, uint64_t address, const char *name, const char *module)
{
	struct search *search = context;

	(void)address;
	if (is_in_wanted_module(search, module) && kprobe_name_match("*", name) != KPROBE_NO_MATCH)
		nearest_offer(&search->nearest, name, name);
	return true;
}

static bool read_symbols(struct search *search, kallsyms_visitor *visit, struct error *err)
{
	struct kallsyms_request request = {.path = "/proc/kallsyms",
					   .is_live = true,
					   .skip_core = true,
					   .on_code = visit,
					   .is_global = &search->is_global,
					   .context = search};
	AUTO_CLEAR(kallsyms_clear) struct kallsyms kallsyms = {0};

	return kallsyms_read(&request, &kallsyms, err);
}

static bool reject(struct search *search, struct error *err)
{
	const char *of_programs = equals(search->kind, "call") ? "call" : "uprobe";

	if (!search->has_seen_module)
		return error_usage(err,
				   "no module '%s' is loaded (see /proc/modules); a program or "
				   "library takes its path, as in %s:/PATH:%s",
				   search->module, of_programs, search->function);
	if (is_glob(search->function))
		return error_usage(err, "no kernel function matches '%s'", search->function);
	search->nearest.wanted = search->function;
	if (!read_symbols(search, offer, err))
		return false;
	if (*search->nearest.best)
		return error_usage(err,
				   "no kernel function '%s'; did you mean '%s:%s'? A program's is "
				   "written %s:/PATH:%s",
				   search->function, search->kind, search->nearest.best,
				   of_programs, search->function);
	return error_usage(
		err,
		"no kernel function '%s'; it may be inlined, or in a module that is not "
		"loaded (see \"kprobe-prof list '%s:GLOB'\"); a program's is written %s:/PATH:%s",
		search->function, search->kind, of_programs, search->function);
}

static int by_address(const void *left, const void *right)
{
	const struct kprobe_target *a = left, *b = right;

	return a->address != b->address ? COMPARE(a->address, b->address)
					: symbol_compare_aliases(a->name, b->name);
}

/* Probing both halves of a split function would count most calls twice. */
static bool drop_repeats(struct search *search, struct name_list *parts)
{
	struct kprobe_targets *targets = search->targets;
	struct kprobe_target *kept = targets->functions.items;
	AUTO_CLEAR(intern_clear) struct intern entries = {0};
	bool has_room = true;

	VEC_SORT(&targets->functions, by_address);
	VEC_FOR_EACH(target, &targets->functions)
		if (!target->is_part && has_room)
			has_room = intern_add(&entries, target->name,
					      kprobe_base_length(target->name)) != INTERN_NONE;
	VEC_FOR_EACH(target, &targets->functions) {
		if (target->is_part &&
		    contains(&entries, target->name, kprobe_base_length(target->name)))
			name_list_add(parts, target->name);
		else if (kept == targets->functions.items || kept[-1].address != target->address)
			*kept++ = *target;
	}
	targets->functions.count = (size_t)(kept - targets->functions.items);
	return has_room;
}

static void warn_of_split(const struct search *search, struct name_list *dropped_parts,
			  const struct warnings *warnings)
{
	const struct kprobe_target *first = search->targets->functions.items;

	if (dropped_parts->count)
		warnings_add(warnings,
			     "the compiler split '%s', so callers that inlined its start are not "
			     "seen; to see those, probe %s",
			     search->function, name_list_finish(dropped_parts));
	else if (first->is_part)
		warnings_add(
			warnings,
			"the start of '%s' is inlined everywhere, so only the calls that go on "
			"to %s are seen",
			search->function, first->name);
}

static bool run(struct search *search, const struct warnings *warnings, struct error *err)
{
	struct name_list parts = {.limit = 1};

	if (is_glob(search->function) && !load_traceable_names(search))
		return error_no_memory(err);
	if (!read_symbols(search, consider, err))
		return false;
	if (!search->targets->functions.count)
		return reject(search, err);
	if (!drop_repeats(search, &parts))
		return error_no_memory(err);
	if (!is_glob(search->function))
		warn_of_split(search, &parts, warnings);
	VEC_FOR_EACH(target, &search->targets->functions)
		target->is_untraceable = intern_count(&search->traceable_names) &&
					 !contains(&search->traceable_addresses, &target->address,
						   sizeof(target->address));
	return true;
}

static bool split_spec(char *pattern, struct search *search, struct error *err)
{
	search->kind = strsep(&pattern, ":");

	char *colon = strchr(pattern, ':');

	search->function = colon ? colon + 1 : pattern;
	if (!*search->function || colon == pattern || strpbrk(search->function, ":+"))
		return error_usage(err, "no event '%s:%s'; write %s:FUNCTION or %s:MODULE:FUNCTION",
				   search->kind, pattern, search->kind, search->kind);
	if (!colon)
		return true;
	*colon = '\0';
	search->module = pattern;
	/* A module's file can have dashes, but the kernel knows it with underscores. */
	for (char *dash; !strchr(pattern, '[') && (dash = strchr(pattern, '-'));)
		*dash = '_';
	return true;
}

struct kprobe_targets *kprobe_targets_find(const char *spec, const struct warnings *warnings,
					   struct error *err)
{
	AUTO(kprobe_targets_free) struct kprobe_targets *targets = calloc(1, sizeof(*targets));
	AUTO_FREE char *copy = strdup(spec);
	struct search search = {.targets = targets};
	bool found = targets && copy ? split_spec(copy, &search, err) && run(&search, warnings, err)
				     : error_no_memory(err);

	intern_clear(&search.traceable_names);
	intern_clear(&search.traceable_addresses);
	return found ? TAKE(targets) : NULL;
}

void kprobe_targets_free(struct kprobe_targets *targets)
{
	if (!targets)
		return;
	VEC_FREE(&targets->functions);
	intern_clear(&targets->strings);
	free(targets);
}
