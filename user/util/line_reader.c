#include "util/line_reader.h"

#include "util/basics.h"
#include "util/vec.h"

#include <fcntl.h>

#define READ_SIZE (64 * KIB)

struct lines {
	lines_read_fn *read_source;
	void *source;
	int fd;
	bool owns_fd, at_end, failed, ends_lines_with_cr;
	const char *name;
	struct lines_limits limits;
	VEC(char) buffer;
	size_t start, total, number;
	struct error error;
};

struct lines *lines_from_source(lines_read_fn *read_source, void *source, const char *name,
				struct lines_limits limits, struct error *err)
{
	struct lines *lines = calloc(1, sizeof(*lines));

	if (!lines) {
		error_no_memory(err);
		return NULL;
	}
	lines->read_source = read_source;
	lines->source = source;
	lines->name = name;
	lines->limits = limits;
	return lines;
}

static ssize_t read_fd(void *source, char *buffer, size_t size, struct error *err)
{
	const struct lines *lines = source;
	ssize_t got = TEMP_FAILURE_RETRY(read(lines->fd, buffer, size));

	if (got < 0)
		error_errno(err, "cannot read %s", lines->name);
	return got;
}

struct lines *lines_from_fd(int fd, const char *name, struct lines_limits limits, struct error *err)
{
	struct lines *lines = lines_from_source(read_fd, NULL, name, limits, err);

	if (lines) {
		lines->source = lines;
		lines->fd = fd;
	}
	return lines;
}

struct lines *lines_open(const char *path, struct lines_limits limits, struct error *err)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0) {
		error_errno(err, "cannot open %s", path);
		return NULL;
	}
	struct lines *lines = lines_from_fd(fd, path, limits, err);

	if (lines)
		lines->owns_fd = take_fd(&fd) >= 0;
	return lines;
}

void lines_close(struct lines *lines)
{
	if (!lines)
		return;
	if (lines->owns_fd)
		close(lines->fd);
	VEC_FREE(&lines->buffer);
	free(lines);
}

static void turn_cr_into_lf(char *text, size_t size)
{
	for (size_t i = 0; i < size; i++)
		if (text[i] == '\r')
			text[i] = '\n';
}

static bool refill(struct lines *lines)
{
	size_t kept = lines->buffer.count - lines->start;

	if (!VEC_RESERVE(&lines->buffer, kept + READ_SIZE + 1))
		return error_no_memory(&lines->error);
	memmove(lines->buffer.items, lines->buffer.items + lines->start, kept);
	lines->start = 0;

	ssize_t got = lines->read_source(lines->source, lines->buffer.items + kept, READ_SIZE,
					 &lines->error);

	if (got < 0)
		return false;
	if (lines->ends_lines_with_cr)
		turn_cr_into_lf(lines->buffer.items + kept, (size_t)got);
	lines->buffer.count = kept + (size_t)got;
	lines->total += (size_t)got;
	lines->at_end = got == 0;
	if (lines->total > lines->limits.total_bytes)
		return error_set(&lines->error, "%s is larger than the limit of %zu MiB",
				 lines->name, lines->limits.total_bytes / MIB);
	return true;
}

/* A CR can be part of a name, so it ends lines only where the first line finds no LF to end it. */
static bool switch_to_cr(struct lines *lines)
{
	char *text = lines->buffer.items;
	size_t held = lines->buffer.count;

	if (lines->number || !held || (!lines->at_end && held <= lines->limits.line_bytes) ||
	    memchr(text, '\n', MIN(held, lines->limits.line_bytes + 1)) ||
	    !memchr(text, '\r', held))
		return false;
	lines->ends_lines_with_cr = true;
	turn_cr_into_lf(text, held);
	return true;
}

/* Buffers one whole line, and gives its length. */
static bool buffer_line(struct lines *lines, size_t *length)
{
	for (size_t searched = 0;;) {
		size_t held = lines->buffer.count - lines->start;
		const char *text = held ? lines->buffer.items + lines->start : "";
		const char *newline = memchr(text + searched, '\n', held - searched);

		*length = newline ? (size_t)(newline - text) : held;
		if (*length > lines->limits.line_bytes)
			return error_set(&lines->error,
					 "%s:%zu: the line is longer than the limit of %zu bytes; "
					 "is this the right file?",
					 lines->name, lines->number + 1, lines->limits.line_bytes);
		if (newline || lines->at_end)
			return true;
		searched = held;
		if (!refill(lines))
			return false;
		if (switch_to_cr(lines))
			searched = 0;
	}
}

static bool tidy(struct lines *lines, struct line *line)
{
	if (line->number == 1 && line->length >= 2 &&
	    (memcmp(line->text, "\xff\xfe", 2) == 0 || memcmp(line->text, "\xfe\xff", 2) == 0))
		return error_set(&lines->error,
				 "%s is UTF-16 text; convert it with 'iconv -f utf-16 -t utf-8'",
				 lines->name);
	/* On any line, since files get joined with cat. */
	if (line->length >= 3 && memcmp(line->text, "\xef\xbb\xbf", 3) == 0) {
		line->text += 3;
		line->length -= 3;
	}
	for (; line->length; line->length--) {
		char last = line->text[line->length - 1];

		if (last != '\r' && last != ' ' && last != '\t')
			break;
	}
	line->text[line->length] = '\0';
	return true;
}

bool lines_next(struct lines *lines, struct line *line)
{
	while (!lines->failed) {
		lines->failed = !buffer_line(lines, &line->length);

		size_t held = lines->buffer.count - lines->start;

		if (lines->failed || !held)
			return false;
		line->text = lines->buffer.items + lines->start;
		line->number = ++lines->number;
		line->unterminated = line->length == held;
		lines->start += line->length + !line->unterminated;
		lines->failed = !tidy(lines, line);
		if (!lines->failed && line->length)
			return true;
	}
	return false;
}

bool lines_finish(const struct lines *lines, struct error *err)
{
	if (lines->failed)
		*err = lines->error;
	return !lines->failed;
}
