/* Profiles to write and read back, and a way to compare them. The caller frees every result. */
#pragma once

#include "profile/named.h"

#include <stddef.h>

/* What tests/cli/profiles/version-1.pb.gz holds. Neither may ever change. */
struct profile *version_1_profile(void);
/* Every field is used, and names are as awkward as a thread's can be. */
struct profile *random_profile(uint64_t *seed);

/* Everything in the profile, as text that does not depend on how things are numbered. */
char *profile_as_text(const struct profile *profile);
char *profile_as_folded(const struct profile *profile, struct naming naming);
/* NULL if the bytes are refused. */
struct profile *profile_from_bytes(const void *bytes, size_t size, struct error *err);
