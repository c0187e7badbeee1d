/* Everything that `top` shows, and that its keys change. */
#pragma once

#include "cli/top/history.h"
#include "cli/top/listing.h"
#include "deliver/outputs.h"

#include <limits.h>

enum top_mode {
	MODE_BROWSING,
	MODE_FILTERING, /* typing goes into listing.filter */
	MODE_SAVING, /* typing goes into save_path */
	MODE_HELP,
	MODE_QUITTING,
};

struct top_state {
	struct output_options outputs;
	const char *description;
	struct history history;
	enum history_span span;
	struct listing listing;
	struct notices notices;
	struct warnings warnings; /* go to `notices` */
	enum top_mode mode;
	bool is_paused; /* only the screen is: counting goes on */
	char save_path[PATH_MAX];
	/* The answer to the last key, shown until the next. */
	char reply[sizeof(((struct error *)NULL)->message)];
	bool reply_is_failure;
};

/* Acts on every key that is waiting. A save that fails is no error here: the screen says it. */
bool keys_handle(struct top_state *top, struct error *err);
void screen_draw(struct top_state *top);
/* Fills those rows of the screen, scrolling each list to its cursor. */
void panes_draw(struct listing *listing, int top, int height);

/* Lists what the history has now. */
static inline bool top_state_update(struct top_state *top, struct error *err)
{
	struct profile *profile = history_profile(&top->history, top->span, err);

	return profile && listing_show(&top->listing, profile, &top->outputs.naming, err);
}
