/* The code of files that lack symbols. */
#pragma once

#include "profile/profile.h"

/* Whether a place in a file means the same function in both: they have the same builds. */
bool unnamed_functions_match(const struct profile *a, const struct profile *b);

/* Names the files whose missing symbols matter to this profile, and the fix. False if none do. */
bool unnamed_files_note(const struct profile *profile, const struct warnings *notes);
