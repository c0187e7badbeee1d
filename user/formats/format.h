/* The formats of a profile, how one is chosen, and what each reader and writer is given. */
#pragma once

#include "formats/input.h"
#include "profile/filter.h"
#include "profile/named.h"

/* The readers' limits, which docs/formats.md states too. */
#define READER_STACK_DEPTH 16384
#define READER_NAME_BYTES (64 * KIB)
#define READER_EVENTS 8192
#define READER_LOSS_REASONS 256
/* Sizes are after decompression. */
#define READER_FOLDED_BYTES (4 * GIB)
#define READER_FOLDED_LINE_BYTES (4 * MIB)
#define READER_PPROF_BYTES GIB
/* A pprof file's stacks, spelt out, may take so many times input_allowance(). */
#define READER_TEXT_ALLOWANCES 4

typedef VEC(char *) event_names;

struct read_options {
	event_names events; /* the events or the pprof sample type to take; none means all */
	const struct warnings *warnings;
	const char *
		preferred_type; /* taken from another program's pprof file, if it has it; or NULL */
	bool skips_stacks; /* the caller needs only its times */
};

/* Fills `profile`, which must be new. */
typedef bool format_reader(struct input *input, const struct read_options *options,
			   struct profile *profile, struct error *err);

struct rendering {
	const struct profile *profile;
	const struct profile *baseline; /* in a comparison, the profile before; otherwise NULL */
	const struct named_profile *named; /* of the two, for the formats that need it */
	bool on_terminal;
	enum row_kind rows;
	const struct filter *filter; /* that chose the stacks, or NULL */
};

/* A failed write is left in `out`'s error flag. */
typedef bool format_writer(FILE *out, const struct rendering *rendering, struct error *err);

format_reader folded_read, pprof_read;
format_writer flame_html_write, flame_svg_write, folded_write, pprof_write, stats_write,
	text_table_write;

/* What pprof_write() writes, for the caller to free. */
void *pprof_encode(const struct profile *profile, size_t *size, struct error *err);

struct format {
	const char *name, *ending;
	format_writer *write;
	format_reader *read; /* or NULL */
	bool is_stored; /* binary, and holds one profile whole; the others draw `named` */
	bool lists_functions; /* so it keeps those without a name apart */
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
