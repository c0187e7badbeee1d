#include "util/line_reader.h"

#include "util/basics.h"
#include "util/vec.h"

#include <fcntl.h>

#define READ_SIZE (64 * KIB)

struct line_reader {
	line_read_fn *read_more;
	void *context;
	int fd;
	bool owns_fd, at_end, failed, ends_lines_with_cr;
	const char *name;
	struct line_limits limits;
	VEC(char) buffer;
	size_t start, total, number;
	struct error error;
};

struct line_reader *line_reader_from_fn(line_read_fn *read_more, void *context, const char *name,
					struct line_limits limits, struct error *err)
{
	struct line_reader *reader = allocate_zeroed(sizeof(*reader), err);

	if (!reader)
		return NULL;
	reader->read_more = read_more;
	reader->context = context;
	reader->name = name;
	reader->limits = limits;
	return reader;
}

static ssize_t read_fd(void *context, char *buffer, size_t size, struct error *err)
{
	const struct line_reader *reader = context;
	ssize_t got = TEMP_FAILURE_RETRY(read(reader->fd, buffer, size));

	if (got < 0)
		error_errno(err, "cannot read %s", reader->name);
	return got;
}

struct line_reader *line_reader_from_fd(int fd, const char *name, struct line_limits limits,
					struct error *err)
{
	struct line_reader *reader = line_reader_from_fn(read_fd, NULL, name, limits, err);

	if (reader) {
		reader->context = reader;
		reader->fd = fd;
	}
	return reader;
}

struct line_reader *line_reader_open(const char *path, struct line_limits limits, struct error *err)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0) {
		error_errno(err, "cannot open %s", path);
		return NULL;
	}
	struct line_reader *reader = line_reader_from_fd(fd, path, limits, err);

	if (reader)
		reader->owns_fd = take_fd(&fd) >= 0;
	return reader;
}

void line_reader_close(struct line_reader *reader)
{
	if (!reader)
		return;
	if (reader->owns_fd)
		close(reader->fd);
	VEC_FREE(&reader->buffer);
	free(reader);
}

static void turn_cr_into_lf(char *text, size_t size)
{
	for (size_t i = 0; i < size; i++)
		if (text[i] == '\r')
			text[i] = '\n';
}

const char *line_reader_advice(const char *start)
{
	static const char utf16[] = "UTF-16 text; convert it with 'iconv -f utf-16 -t utf-8'";
	static const struct {
		const char *magic, *what;
	} others[] = {
		{"\xff\xfe", utf16},
		{"\xfe\xff", utf16},
		{"\x1f\x8b", "compressed with gzip; unpack it with gunzip or zcat"},
		{"\xfd\067zXZ", "compressed with xz; unpack it with unxz or xzcat"},
		{"\x28\xb5\x2f\xfd", "compressed with zstd; unpack it with unzstd or zstdcat"},
		{"BZh91AY", "compressed with bzip2; unpack it with bunzip2 or bzcat"},
		{"PK\3\4", "a zip archive; unpack it with unzip"},
		{"\177ELF", "an ELF file; if it is a kernel, give it with --vmlinux"},
	};

	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		if (starts_with(start, others[i].magic))
			return others[i].what;
	return NULL;
}

static bool check_is_text(struct line_reader *reader)
{
	reader->buffer.items[reader->buffer.count] = '\0';

	const char *advice = line_reader_advice(reader->buffer.items);

	return !advice || error_set(&reader->error, "%s is %s", reader->name, advice);
}

static bool refill(struct line_reader *reader)
{
	size_t kept = reader->buffer.count - reader->start;

	if (!VEC_RESERVE(&reader->buffer, kept + READ_SIZE + 1))
		return error_no_memory(&reader->error);
	memmove(reader->buffer.items, reader->buffer.items + reader->start, kept);
	reader->start = 0;

	ssize_t got = reader->read_more(reader->context, reader->buffer.items + kept, READ_SIZE,
					&reader->error);

	if (got < 0)
		return false;
	if (reader->ends_lines_with_cr)
		turn_cr_into_lf(reader->buffer.items + kept, (size_t)got);
	reader->buffer.count = kept + (size_t)got;
	reader->total += (size_t)got;
	reader->at_end = got == 0;
	if (reader->total > reader->limits.total_bytes)
		return error_set(&reader->error, "%s is larger than the limit of %zu MiB",
				 reader->name, reader->limits.total_bytes / MIB);
	return reader->number || check_is_text(reader);
}

/* A CR can be part of a name, so it ends lines only where the first line finds no LF to end it. */
static bool switch_to_cr(struct line_reader *reader)
{
	char *text = reader->buffer.items;
	size_t held = reader->buffer.count;

	if (reader->number || !held || (!reader->at_end && held <= reader->limits.line_bytes) ||
	    memchr(text, '\n', MIN(held, reader->limits.line_bytes + 1)) ||
	    !memchr(text, '\r', held))
		return false;
	reader->ends_lines_with_cr = true;
	turn_cr_into_lf(text, held);
	return true;
}

/* Buffers one whole line, and gives its length. */
static bool buffer_line(struct line_reader *reader, size_t *length)
{
	for (size_t searched = 0;;) {
		size_t held = reader->buffer.count - reader->start;
		const char *text = held ? reader->buffer.items + reader->start : "";
		const char *newline = memchr(text + searched, '\n', held - searched);

		*length = newline ? (size_t)(newline - text) : held;
		if (*length > reader->limits.line_bytes)
			return error_set(&reader->error,
					 "%s:%zu: the line is longer than the limit of %zu bytes; "
					 "is this the right file?",
					 reader->name, reader->number + 1,
					 reader->limits.line_bytes);
		if (newline || reader->at_end)
			return true;
		searched = held;
		if (!refill(reader))
			return false;
		if (switch_to_cr(reader))
			searched = 0;
	}
}

static void tidy(const struct line_reader *reader, struct line *line)
{
	/* On any line, since files get joined with cat. */
	if (line->length >= 3 && memcmp(line->text, "\xef\xbb\xbf", 3) == 0) {
		line->text += 3;
		line->length -= 3;
	}
	for (; line->length; line->length--) {
		char last = line->text[line->length - 1];

		if (last != '\r' && (reader->limits.keeps_blanks || (last != ' ' && last != '\t')))
			break;
	}
	line->text[line->length] = '\0';
}

bool line_reader_next(struct line_reader *reader, struct line *line)
{
	while (!reader->failed) {
		reader->failed = !buffer_line(reader, &line->length);

		size_t held = reader->buffer.count - reader->start;

		if (reader->failed || !held)
			return false;
		line->text = reader->buffer.items + reader->start;
		line->number = ++reader->number;
		line->unterminated = line->length == held;
		reader->start += line->length + !line->unterminated;
		tidy(reader, line);
		if (line->length || reader->limits.keeps_blanks)
			return true;
	}
	return false;
}

bool line_reader_finish(const struct line_reader *reader, struct error *err)
{
	if (reader->failed)
		*err = reader->error;
	return !reader->failed;
}
