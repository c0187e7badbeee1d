#include "resolve/kernel/cross_check.h"

static bool is_hidden(const module_listing *listing)
{
	VEC_FOR_EACH(module, listing)
		if (module->base)
			return false;
	return listing->count;
}

/* A module without text has no base, and may have no symbols. */
static const char *first_without_symbols(const struct kallsyms *kallsyms,
					 const module_listing *listing)
{
	bool hidden = is_hidden(listing);

	VEC_FOR_EACH(module, listing)
		if ((module->base || hidden) && !kallsyms_of(kallsyms, module->name))
			return module->name;
	return NULL;
}

static void check_kallsyms_is_whole(const struct cross_check *check, struct kallsyms *kallsyms,
				    const module_listing *listing)
{
	const char *missing = first_without_symbols(kallsyms, listing);

	if (!missing)
		return;
	warnings_add(check->warnings,
		     "%s has no symbol of the module '%s'; it is truncated, or was saved at "
		     "another time than %s",
		     check->kallsyms, missing, check->modules);
	if (!kallsyms->last_module)
		return;
	kallsyms_drop(kallsyms, kallsyms->last_module);
	warnings_add(check->warnings, "%s may end in the middle of '%s', which stays unknown",
		     check->kallsyms, kallsyms->last_module);
}

static void check_listing_is_whole(const struct cross_check *check, const struct kallsyms *kallsyms,
				   const module_listing *listing)
{
	for (uint32_t id = 0; id < intern_count(&kallsyms->owners); id++) {
		const char *owner = intern_key(&kallsyms->owners, id);

		if (kallsyms_owner_is_generated(owner) || modules_find(listing, owner))
			continue;
		warnings_add(check->warnings,
			     "%s does not list the module '%s'; it is truncated, or was saved at "
			     "another time than %s",
			     check->modules, owner, check->kallsyms);
		return;
	}
}

/* A module that is loading may have only init text, which lies elsewhere. */
static bool is_misplaced(const struct listed_module *module, const struct symbol_list *list)
{
	if (!module->base || module->state == MODULE_LOADING || !list || !list->symbols.count)
		return false;

	size_t first = symbol_list_search(list, module->base);

	return first == list->symbols.count ||
	       list->symbols.items[first].address - module->base >= module->size;
}

static void check_bases(const struct cross_check *check, const struct kallsyms *kallsyms,
			module_listing *listing)
{
	bool warned = false;

	VEC_FOR_EACH(module, listing) {
		if (!is_misplaced(module, kallsyms_of(kallsyms, module->name)))
			continue;
		if (!warned)
			warnings_add(
				check->warnings,
				"%s puts '%s' at %jx, where %s has none of its symbols; names "
				"follow the latter, so check that both are whole and of one boot",
				check->modules, module->name, (uintmax_t)module->base,
				check->kallsyms);
		warned = true;
		module->base = 0;
	}
}

bool cross_check_modules(const struct cross_check *check, struct kallsyms *kallsyms,
			 module_listing *listing, struct error *err)
{
	if (!check->modules)
		return true;
	if (!check->kallsyms)
		return !is_hidden(listing) || error_set(err, HIDDEN_ADDRESSES, check->modules);
	if (is_hidden(listing))
		warnings_add(check->warnings, HIDDEN_ADDRESSES, check->modules);
	check_kallsyms_is_whole(check, kallsyms, listing);
	check_listing_is_whole(check, kallsyms, listing);
	check_bases(check, kallsyms, listing);
	return true;
}
