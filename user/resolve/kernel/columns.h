/* Takes apart the lines of the kernel's text files, however they were saved. */
#pragma once

#include "util/basics.h"
#include "util/line_reader.h"

/* The longest name is 511 bytes, and the largest kallsyms about 30 MiB. */
#define KERNEL_LINE_MAX_BYTES (64 * KIB)
#define KERNEL_TEXT_LIMITS ((struct line_limits){KERNEL_LINE_MAX_BYTES, GIB})

/* The next run of characters without a blank, terminated in place; "" at the end of the line. */
char *column_next(char **cursor);

struct written_address {
	uint64_t value;
	size_t digits;
};

/* Whether `address` has gained or lost digits, to judge by the one on the line before. */
bool address_is_misshapen(struct written_address address, struct written_address before);

/* These two parse as they split, for speed. The letter must not end the line. */
bool column_next_address(char **cursor, struct written_address *address);
char column_next_letter(char **cursor);

/* The whole column as up to 16 hex digits, in either case, with or without 0x. */
bool column_to_address(const char *column, uint64_t *address);
bool column_to_decimal(const char *column, uint64_t *number);

/*
 * Follows the lines that could not be parsed. Before the first good line and after the last, they
 * are a title or a shell prompt. Between two, they are damage.
 */
struct stray_lines {
	bool seen_good;
	size_t waiting; /* the first since the last good line */
	size_t first_damaged;
};

static inline void stray_lines_bad(struct stray_lines *strays, const struct line *line)
{
	if (!strays->waiting)
		strays->waiting = line->number;
}

/* True if this line follows damage. */
static inline bool stray_lines_good(struct stray_lines *strays)
{
	bool damaged = strays->seen_good && strays->waiting;

	if (damaged && !strays->first_damaged)
		strays->first_damaged = strays->waiting;
	strays->seen_good = true;
	strays->waiting = 0;
	return damaged;
}

/* Warns of damage, and fails if no line at all looked like `form`. An empty file is in order. */
bool stray_lines_report(const struct stray_lines *strays, const char *path, const char *form,
			const struct warnings *warnings, struct error *err);
