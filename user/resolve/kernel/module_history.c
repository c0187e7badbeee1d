#include "resolve/kernel/module_history.h"

#include "util/basics.h"

/* These take a module's name, or NULL for any. */
static bool is_init_text_of(const struct claim *claim, const void *name)
{
	const struct code_segment *segment = claim->payload;

	return segment->kind == SEGMENT_MODULE_INIT && (!name || equals(segment->owner, name));
}

static bool is_text_of(const struct claim *claim, const void *name)
{
	const struct code_segment *segment = claim->payload;

	return is_init_text_of(claim, name) ||
	       (segment->kind == SEGMENT_MODULE && (!name || equals(segment->owner, name)));
}

void module_history_clear(struct module_history *history)
{
	VEC_FREE(&history->modules);
}

static struct tracked_module *find(const struct module_history *history, const char *name)
{
	VEC_FOR_EACH(module, &history->modules)
		if (equals(module->listed.name, name))
			return module;
	return NULL;
}

static void drop(struct module_history *history, struct tracked_module *module, uint64_t time)
{
	segment_map_cut(history->map, time, is_text_of, module->listed.name);
	*module = history->modules.items[--history->modules.count];
}

void module_history_lose(struct module_history *history, uint64_t time)
{
	segment_map_cut(history->map, time, is_text_of, NULL);
	history->modules.count = 0;
	history->in_step = false;
}

bool module_history_apply(struct module_history *history, const struct module_event *event,
			  struct error *err)
{
	struct tracked_module *known = find(history, event->name), fresh = {.born = event->time_ns};

	if (known)
		drop(history, known, event->time_ns);
	if (!event->is_load) {
		/* Where struct module's layout is randomised, the name is noise. */
		if (!known)
			module_history_lose(history, event->time_ns);
		return true;
	}
	/* It may reuse freed init text. The next survey restores init text that remains. */
	segment_map_cut(history->map, event->time_ns, is_init_text_of, NULL);
	memcpy(fresh.listed.name, event->name, sizeof(fresh.listed.name));
	return VEC_PUSH(&history->modules, fresh) || error_no_memory(err);
}

bool module_history_needs_survey(const struct module_history *history)
{
	VEC_FOR_EACH(module, &history->modules)
		if (!module->is_surveyed)
			return true;
	return !history->in_step;
}

bool module_history_lacks(const struct module_history *history, const struct listed_module *listed)
{
	const struct tracked_module *module = find(history, listed->name);

	return !module || !module->is_surveyed || module->listed.base != listed->base ||
	       listed->state == MODULE_LOADING;
}

bool module_history_has_loading(const struct module_history *history)
{
	VEC_FOR_EACH(module, &history->modules)
		if (module->listed.state == MODULE_LOADING)
			return true;
	return false;
}

void module_history_check(struct module_history *history, const module_listing *listing,
			  uint64_t time)
{
	for (size_t i = history->modules.count; i--;) {
		struct tracked_module *module = &history->modules.items[i];
		const struct listed_module *now = modules_find(listing, module->listed.name);

		if (module->listed.state != MODULE_LOADING || (now && now->state == MODULE_LOADING))
			continue;
		segment_map_cut(history->map, time, now ? is_init_text_of : is_text_of,
				module->listed.name);
		module->listed.state = MODULE_LIVE;
	}
}

/* Where an event is missing, nothing says when the module went, or when the new one came. */
static bool reconcile(struct module_history *history, const struct survey *survey,
		      struct error *err)
{
	for (size_t i = history->modules.count; i--;) {
		struct tracked_module *module = &history->modules.items[i];
		const struct listed_module *now =
			modules_find(&survey->modules, module->listed.name);

		if (!now || (module->is_surveyed && now->base != module->listed.base))
			drop(history, module, history->surveyed_ns);
		else
			module->listed = *now;
	}
	/* An unloading module's free event may be past, so nothing would remove it. */
	VEC_FOR_EACH(listed, &survey->modules)
		if (listed->state != MODULE_UNLOADING && !find(history, listed->name) &&
		    !VEC_PUSH(&history->modules,
			      (struct tracked_module){*listed, survey->began_ns}))
			return error_no_memory(err);
	return true;
}

static bool adopt_segment(struct module_history *history, struct code_segment **segment,
			  uint64_t began_ns, struct error *err)
{
	enum segment_kind kind = (*segment)->kind;

	if (kind != SEGMENT_MODULE && kind != SEGMENT_MODULE_INIT)
		return true;

	const struct tracked_module *module = find(history, (*segment)->owner);

	if (!module || (module->is_surveyed && kind == SEGMENT_MODULE))
		return true;
	return code_segment_claim(segment, module->is_surveyed ? began_ns : module->born,
				  history->map, err);
}

bool module_history_adopt(struct module_history *history, struct survey *survey, struct error *err)
{
	segment_map_cut(history->map, survey->began_ns, is_init_text_of, NULL);
	if (!reconcile(history, survey, err))
		return false;
	VEC_FOR_EACH(segment, &survey->segments)
		if (*segment && !adopt_segment(history, segment, survey->began_ns, err))
			return false;
	VEC_FOR_EACH(module, &history->modules)
		module->is_surveyed = true;
	history->in_step = true;
	history->surveyed_ns = survey->ended_ns;
	return true;
}
