/* Reads text a line at a time, the way people save it, in memory bounded by the longest line. */
#pragma once

#include "util/error.h"
#include "util/scope.h"

#include <sys/types.h>

struct line_reader;

/* Like read(2), but a failure sets `err`. */
typedef ssize_t line_read_fn(void *context, char *buffer, size_t size, struct error *err);

struct line_limits {
	size_t line_bytes;
	size_t total_bytes;
	bool keeps_blanks; /* blank lines, and blanks at the end of a line */
};

/* `name` labels errors, and must outlive the reader, as `context` and `fd` must. */
struct line_reader *line_reader_from_fn(line_read_fn *read_more, void *context, const char *name,
					struct line_limits limits, struct error *err);
struct line_reader *line_reader_from_fd(int fd, const char *name, struct line_limits limits,
					struct error *err);
struct line_reader *line_reader_open(const char *path, struct line_limits limits,
				     struct error *err);
void line_reader_close(struct line_reader *reader);
DEFINE_AUTO(struct line_reader *, line_reader_close)

/* For the first bytes of a file that is packed or otherwise no text: what it is, and the way out.
 */
const char *line_reader_advice(const char *start);

struct line {
	char *text; /* NUL-terminated and writable, until the next call */
	size_t length;
	size_t number; /* from 1, blank lines included */
	bool unterminated; /* the input ended without a newline: it may have been cut */
};

/*
 * The next line that is not blank, without a byte order mark, line ending or trailing blanks.
 * Lines end in LF, CRLF or, throughout the input, CR.
 * False at the end, and on an error, which line_reader_finish() then reports.
 */
bool line_reader_next(struct line_reader *reader, struct line *line);
bool line_reader_finish(const struct line_reader *reader, struct error *err);
