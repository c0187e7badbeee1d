/* Gzipped pprof, the stored format: it holds all of a profile, and reads back whole. */
#pragma once

#include "profile/profile.h"

/* A failed write is left in `out`'s error flag. */
bool pprof_write(FILE *out, const struct profile *profile, struct error *err);
/* The same bytes, for the caller to free. */
void *pprof_encode(const struct profile *profile, size_t *size, struct error *err);
