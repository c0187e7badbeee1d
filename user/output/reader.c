#include "output/reader.h"

#include "output/folded_reader.h"

struct profile *profile_read(struct input *input, const struct read_options *options,
			     struct error *err)
{
	AUTO(profile_free) struct profile *profile = profile_new(err);

	if (!profile || !folded_read(input, options->warnings, profile, err))
		return NULL;
	return profile_check(profile, err) ? TAKE(profile) : NULL;
}
