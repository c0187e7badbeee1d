/* A profile's accounts, as JSON. */
#pragma once

#include "profile/profile.h"

/* A failed write is left in `out`'s error flag. */
bool stats_write(FILE *out, const struct profile *profile, struct error *err);
