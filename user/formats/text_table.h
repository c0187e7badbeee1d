/* The hottest functions as plain text; for a comparison, those that grew and shrank the most. */
#pragma once

#include "profile/named.h"

/* `baseline` is NULL unless `named` is a comparison. A failed write is left in `out`'s error flag.
 */
bool table_write(FILE *out, const struct profile *profile, const struct profile *baseline,
		 const struct named_profile *named, size_t row_limit, struct error *err);
