/* Reads text a line at a time, the way people save it, in memory bounded by the longest line. */
#pragma once

#include "util/error.h"
#include "util/scope.h"

#include <sys/types.h>

struct lines;

/* Like read(2), but a failure sets `err`. */
typedef ssize_t lines_read_fn(void *source, char *buffer, size_t size, struct error *err);

struct lines_limits {
	size_t line_bytes;
	size_t total_bytes;
};

/* `name` labels errors, and must outlive the reader, as `source` and `fd` must. */
struct lines *lines_from_source(lines_read_fn *read_source, void *source, const char *name,
				struct lines_limits limits, struct error *err);
struct lines *lines_from_fd(int fd, const char *name, struct lines_limits limits,
			    struct error *err);
struct lines *lines_open(const char *path, struct lines_limits limits, struct error *err);
void lines_close(struct lines *lines);
DEFINE_AUTO(struct lines *, lines_close)

struct line {
	char *text; /* NUL-terminated and writable, until the next call */
	size_t length;
	size_t number; /* from 1, blank lines included */
	bool unterminated; /* the input ended without a newline: it may have been cut */
};

/*
 * The next line that is not blank, without a byte order mark, line ending or trailing blanks.
 * Lines end in LF, CRLF or, throughout the input, CR.
 * False at the end, and on an error, which lines_finish() then reports.
 */
bool lines_next(struct lines *lines, struct line *line);
bool lines_finish(const struct lines *lines, struct error *err);
