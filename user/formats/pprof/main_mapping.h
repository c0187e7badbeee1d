/* pprof takes a file's first mapping for the program: it heads each report with that name. */
#pragma once

#include "profile/profile.h"

/*
 * The program, not a library, that the most weight has a frame in; or else the kernel; or 0.
 * False means out of memory.
 */
bool main_mapping_find(const struct profile *profile, mapping_id *found);
