/*
 * Surveys new modules by asking the kernel for one function after the other. For the usual small
 * module that takes a hundredth of the time of reading kallsyms, so even a short-lived one is
 * named.
 */
#pragma once

#include "collect/questions.h"
#include "resolve/kernel/module_history.h"

/*
 * Fills an empty survey with the listing, and the text that `history` lacks. Where kallsyms would
 * do better, `is_done` is false. The survey needs clearing whatever the result.
 */
bool module_walk_survey(struct kernel_lookup *lookup, const struct module_history *history,
			struct survey *survey, bool *is_done, struct error *err);
