/* Folded stacks: "root;caller;leaf COUNT", a line each, in byte order. */
#pragma once

#include "profile/named.h"

/*
 * A comparison has two counts: before, scaled to the total after, and after. A failed write is left
 * in `out`'s error flag.
 */
bool folded_write(FILE *out, const struct named_profile *named, struct error *err);
