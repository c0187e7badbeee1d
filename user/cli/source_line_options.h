/* The options that ask for inlined frames and source lines, and the adding of them. */
#pragma once

#include "cli/options.h"
#include "profile/named.h"

struct source_options {
	bool lines;
	const char *vmlinux;
	bool debuginfod;
};

/* --lines, --vmlinux, --debuginfod */
extern const struct option_spec source_option_specs[];

/* Keeps debug files open from one profile to the next. */
struct line_finder;
struct session;

/* Where neither `options` nor `naming` ask for lines, `*finder` is NULL, which the rest take. */
bool line_finder_open(const struct source_options *options, const struct naming *naming,
		      struct line_finder **finder, struct error *err);
void line_finder_free(struct line_finder *finder);
DEFINE_AUTO(struct line_finder *, line_finder_free)

/* Adds lines to each profile of a session that has yet to start, and that it must outlive. */
bool line_finder_follow(struct line_finder *finder, struct session *session, struct error *err);
/* Adds them to a saved profile, which `name` names in messages. */
bool line_finder_apply(struct line_finder *finder, struct profile *profile, const char *name,
		       struct error *err);
