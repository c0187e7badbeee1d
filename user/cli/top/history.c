#include "cli/top/history.h"

#include "cli/diagnostics.h"
#include "profile/description.h"
#include "profile/levels.h"
#include "util/basics.h"

#define MOST_TIMED_WINDOWS 100000

void history_clear(struct history *history)
{
	for (size_t i = 0; i < HISTORY_WINDOWS; i++)
		profile_free(history->windows[i]);
	profile_free(history->whole);
	*history = (struct history){0};
}

/* Each refresh is a window, and its cells cannot grow past it. So they fit only for so long. */
static void limit_times(struct timeline *timeline, const struct profile *window,
			const struct warnings *warnings)
{
	bool is_full = timeline->windows.count >= MOST_TIMED_WINDOWS ||
		       timeline->bytes > TIMELINE_MOST_BYTES / 2;

	if (is_full)
		warnings_add(warnings, "the timeline grew too large for top, and was dropped; for "
				       "long runs, record without top");
	if (is_full || !timeline_has_cells(&window->timeline))
		timeline_forget(timeline);
}

bool history_add(struct history *history, struct profile *window, const struct warnings *warnings,
		 struct error *err)
{
	profile_free(history->windows[history->oldest]);
	history->windows[history->oldest] = window;
	history->oldest = (history->oldest + 1) % HISTORY_WINDOWS;

	if (history->whole && profile_sample_count(history->whole) > HISTORY_MOST_STACKS) {
		warnings_add(
			warnings,
			"the whole run passed %s distinct stacks, and its count started again; "
			"to keep every stack, record with --interval",
			grouped(HISTORY_MOST_STACKS).text);
		profile_free(TAKE(history->whole));
	}
	if (!history->whole)
		history->whole = profile_new(err);
	if (history->whole)
		limit_times(&history->whole->timeline, window, warnings);
	return history->whole && profile_merge_without_levels(history->whole, window, err);
}

static bool merge_if_any(struct profile *into, const struct profile *from, struct error *err)
{
	return !from || profile_merge_without_levels(into, from, err);
}

struct profile *history_profile(const struct history *history, enum history_span span,
				struct error *err)
{
	AUTO(profile_free) struct profile *copy = profile_new(err);
	const struct profile *newest =
		history->windows[(history->oldest + HISTORY_WINDOWS - 1) % HISTORY_WINDOWS];

	if (!copy || (span == SPAN_WHOLE && !merge_if_any(copy, history->whole, err)))
		return NULL;
	for (size_t i = 0; span == SPAN_RECENT && i < HISTORY_WINDOWS; i++)
		if (!merge_if_any(copy, history->windows[(history->oldest + i) % HISTORY_WINDOWS],
				  err))
			return NULL;
	return !newest || profile_merge_levels(copy, newest, err) ? TAKE(copy) : NULL;
}

void notices_add(void *context, const char *message)
{
	struct notices *notices = context;
	const size_t size = sizeof(notices->messages[0]);

	for (size_t i = 0; i < notices->count; i++)
		if (equals(notices->messages[i], message))
			return;
	if (notices->count == NOTICES_KEPT) {
		memmove(notices->messages, notices->messages + 1, --notices->count * size);
		notices->forgotten++;
	}
	snprintf(notices->messages[notices->count++], size, "%s", message);
}

void notices_print(const struct notices *notices)
{
	if (notices->forgotten)
		warnings_add(&stderr_warnings, "%zu earlier warnings are left out",
			     notices->forgotten);
	for (size_t i = 0; i < notices->count; i++)
		warnings_add(&stderr_warnings, "%s", notices->messages[i]);
}
