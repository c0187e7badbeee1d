/* Chooses a profile's samples by the names in their stacks. */
#pragma once

#include "profile/frame_set.h"

#include <regex.h>

struct pattern {
	const char *text;
	bool has_expression;
	regex_t expression;
};

typedef VEC(struct pattern) pattern_list;

/* A stack stays if a name in it matches any `focus` (or there is none), and none any `ignore`. */
struct filter {
	pattern_list focus, ignore;
};

/* `pattern` is a whole name or a POSIX extended regular expression, and must outlast the list. */
bool pattern_list_add(pattern_list *list, const char *pattern, struct error *err);
void filter_clear(struct filter *filter);

static inline bool filter_is_empty(const struct filter *filter)
{
	return !filter->focus.count && !filter->ignore.count;
}

/* Whether the frame is a part of a function that `focus` names. */
bool filter_focuses_on(const struct filter *filter, const struct named_frame *frame);

/* Whether each sample stays, for profile_merge(). The caller frees it. */
bool *filter_choose(const struct filter *filter, const struct profile *profile, struct error *err);
