/* Tells the user how a run went, and what to change if anything is missing. */
#pragma once

#include "track/window.h"

/* Once in a run, where most user stacks lack their outer frames. */
void summary_suggest_dwarf(const struct window *window);
/* One line: the accounts, and where the profile went. */
void summary_say(const struct profile *profile, const string_list *paths);
