/*
 * The oldest mainline kernel on which a feature can work; docs/install.md gives the reasons.
 * Vendors backport BPF, so a minimum never refuses anything: it only explains a failure.
 */
#pragma once

#include "collect/config.h"

/* Adds to `err` that `subject` needs Linux `minimum` (or NULL), if `release` is older than that. */
void minimum_explain(const char *subject, const char *minimum, const char *release,
		     struct error *err);

/* The same for that part of a run which needs the newest kernel. */
void minimum_explain_run(const struct collect_config *config, const char *release,
			 struct error *err);
