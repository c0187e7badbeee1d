/* The three lists that `top` shows of one profile, and the cursor in each. */
#pragma once

#include "profile/functions.h"

#define LISTING_FILTER_BYTES 256

enum pane_id {
	PANE_FUNCTIONS,
	PANE_CALLERS, /* of the function at the cursor of PANE_FUNCTIONS */
	PANE_CALLEES, /* or the functions of a thread or module, which have no callers */
	PANE_COUNT,
};

struct pane {
	function_totals rows;
	size_t cursor;
	size_t first_shown;
};

/* All zeroes is one that has no profile yet. */
struct listing {
	struct profile *profile;
	struct named_profile *whole;
	struct named_profile part; /* the measure that is shown */
	size_t measure;
	char chosen_measure[MEASURE_NAME_SIZE]; /* empty follows the first */
	enum row_kind rows;
	struct durations *durations; /* by frame; NULL unless an event is timed */
	struct pane panes[PANE_COUNT];
	enum pane_id active;
	/* Until a function is chosen, the cursor stays on the first row, whichever that is. */
	bool has_chosen;
	bool by_total;
	char filter[LISTING_FILTER_BYTES]; /* part of a name or an owner, in any case */
};

void listing_clear(struct listing *listing);

/* Takes over `profile`, even on failure. The cursors stay on their functions. */
bool listing_show(struct listing *listing, struct profile *profile, const struct naming *naming,
		  struct error *err);
/* Call this after changing `by_total` or `filter`. */
bool listing_rearrange(struct listing *listing, struct error *err);
/* Goes from functions to threads, to modules, and back. */
bool listing_next_rows(struct listing *listing, struct error *err);
bool listing_next_measure(struct listing *listing, struct error *err);
enum row_kind rows_after(enum row_kind rows);

/* Moves the active pane's cursor, stopping at either end. */
bool listing_move(struct listing *listing, long rows, struct error *err);
/* Chooses the caller or callee at the cursor, if it is a function. */
bool listing_follow(struct listing *listing, struct error *err);

/* NULL if the pane is empty. */
const struct function_total *pane_selected(const struct pane *pane);
