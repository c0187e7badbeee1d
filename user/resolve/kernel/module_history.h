/* Gives modules their lifetimes, from load and free events and the surveys that follow them. */
#pragma once

#include "resolve/kernel/survey.h"

struct tracked_module {
	struct listed_module listed; /* only the name, until a survey has seen it */
	uint64_t born;
	bool is_surveyed;
};

/* Set `map`, and the rest to zero. Listen for events before the first survey begins. */
struct module_history {
	struct segment_map *map;
	VEC(struct tracked_module) modules;
	bool in_step;
	uint64_t surveyed_ns;
};

void module_history_clear(struct module_history *history);

bool module_history_apply(struct module_history *history, const struct module_event *event,
			  struct error *err);
/* Events from after `time` are missing, so no module is known from then on. */
void module_history_lose(struct module_history *history, uint64_t time);

bool module_history_needs_survey(const struct module_history *history);
/* Whether a survey has to supply this module's text, or its init text. */
bool module_history_lacks(const struct module_history *history, const struct listed_module *listed);
/* Takes the modules of a survey during which no event came. Apply earlier events first. */
bool module_history_adopt(struct module_history *history, struct survey *survey, struct error *err);

/* No event tells when a module's init function has returned, or failed early; the listing does. */
bool module_history_has_loading(const struct module_history *history);
void module_history_check(struct module_history *history, const module_listing *listing,
			  uint64_t time);
