/* Flame graphs. `profile` gives the header; a comparison is drawn in red and blue. */
#pragma once

#include "profile/named.h"

/* A failed write is left in `out`'s error flag. */
bool flame_html_write(FILE *out, const struct profile *profile, const struct named_profile *named,
		      struct error *err);
bool flame_svg_write(FILE *out, const struct profile *profile, const struct named_profile *named,
		     struct error *err);
