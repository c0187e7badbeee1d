/* What a picture of a profile says about it: what was profiled, and what is missing from it. */
#pragma once

#include "profile/named.h"

#define CAPTION_LINE_BYTES 512
#define CAPTION_MOST_CAVEATS 16
/* Fits UINT64_MAX with its commas. */
#define GROUPED_BYTES 27

/* Every line is printable, and is cut if it is too long. */
struct caption {
	char title[CAPTION_LINE_BYTES]; /* "cpu on the whole machine" */
	char facts[CAPTION_LINE_BYTES]; /* the total, the duration, the time, the machine */
	char caveats[CAPTION_MOST_CAVEATS][CAPTION_LINE_BYTES];
	size_t caveat_count;
	bool is_whole; /* the profile keeps accounts, and they give no caveat */
};

void caption_describe(struct caption *caption, const struct profile *profile,
		      const struct named_profile *named);

/* "1,234,567", somewhere in `buffer`. */
const char *caption_grouped(uint64_t number, char buffer[GROUPED_BYTES]);
/* Its buffer lasts to the end of the enclosing block. */
#define GROUPED(number) caption_grouped(number, (char[GROUPED_BYTES]){0})
