/* The formats that a profile can be written in or read from, and how one is chosen. */
#pragma once

#include "formats/format.h"

struct format {
	const char *name, *ending;
	format_writer *write;
	format_reader *read; /* or NULL */
	bool is_stored; /* binary, and holds one profile whole; the others draw `named` */
};

enum format_id {
	FORMAT_HTML,
	FORMAT_SVG,
	FORMAT_PPROF,
	FORMAT_FOLDED,
	FORMAT_TABLE,
	FORMATS,
};

extern const struct format formats[FORMATS];

/* By `name`, unless it is NULL, and then by the ending. A path with no ending gives NULL. */
bool format_choose(const char *name, const char *path, const struct format **format,
		   struct error *err);

/* Tells the format by the first bytes. */
struct profile *profile_read(struct input *input, const struct read_options *options,
			     struct error *err);
