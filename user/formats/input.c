#include "formats/input.h"

#define ZLIB_CONST
#include <zlib.h>

#define READ_SIZE (64 * KIB)
#define GZIP_MAGIC "\x1f\x8b"
#define GZIP_WINDOW_BITS (MAX_WBITS + 16)

struct input {
	const char *name;
	int fd;

	z_stream zlib; /* `next_in` and `avail_in` describe `stored`, gzip or not */
	bool is_gzip, inside_member;
	size_t stored_total, inflated_total;
	size_t peeked_size, peeked_used;
	char peeked[INPUT_PEEK_SIZE + 1];
	unsigned char stored[READ_SIZE];
};

/* If nothing is waiting, reads at least `least` bytes, or to the end. */
static bool refill(struct input *input, size_t least, struct error *err)
{
	z_stream *zlib = &input->zlib;

	if (zlib->avail_in)
		return true;
	zlib->next_in = input->stored;
	for (ssize_t got = 1; got && zlib->avail_in < least;) {
		got = TEMP_FAILURE_RETRY(read(input->fd, input->stored + zlib->avail_in,
					      READ_SIZE - zlib->avail_in));
		if (got < 0)
			return error_errno(err, "cannot read %s", input->name);
		zlib->avail_in += (uInt)got;
		input->stored_total += (size_t)got;
	}
	return true;
}

static bool copy_plain(struct input *input, struct error *err)
{
	z_stream *zlib = &input->zlib;

	if (!refill(input, 1, err))
		return false;

	uInt size = MIN(zlib->avail_in, zlib->avail_out);

	memcpy(zlib->next_out, zlib->next_in, size);
	zlib->next_in += size;
	zlib->avail_in -= size;
	zlib->avail_out -= size;
	return true;
}

/* Gzip files that were joined with cat are one stream of several members. */
static bool inflate_some(struct input *input, struct error *err)
{
	z_stream *zlib = &input->zlib;
	uInt room = zlib->avail_out;

	while (zlib->avail_out == room) {
		if (!refill(input, 1, err))
			return false;
		if (!zlib->avail_in && !input->inside_member)
			return true;

		int status = inflate(zlib, Z_NO_FLUSH);

		input->inside_member = status != Z_STREAM_END;
		if (status == Z_STREAM_END)
			inflateReset(zlib);
		else if (status == Z_MEM_ERROR)
			return error_no_memory(err);
		else if (status == Z_BUF_ERROR)
			return error_set(err, "%s is cut short: its gzip data ends early",
					 input->name);
		else if (status != Z_OK)
			return error_set(err, "%s is damaged: gzip: %s", input->name,
					 zlib->msg ? zlib->msg : zError(status));
	}
	input->inflated_total += room - zlib->avail_out;
	return input->inflated_total <= input_allowance(input) ||
	       error_set(err,
			 "%s decompresses to over %d times its size, which is the limit; "
			 "if you trust it, gunzip it first",
			 input->name, INPUT_ALLOWANCE_PER_BYTE);
}

static ssize_t read_fresh(struct input *input, char *buffer, size_t size, struct error *err)
{
	size = MIN(size, MIB);
	input->zlib.next_out = (Bytef *)buffer;
	input->zlib.avail_out = (uInt)size;
	if (!(input->is_gzip ? inflate_some : copy_plain)(input, err))
		return -1;
	return (ssize_t)(size - input->zlib.avail_out);
}

static bool start(struct input *input, struct error *err)
{
	size_t magic_size = strlen(GZIP_MAGIC);

	if (!refill(input, magic_size, err))
		return false;
	input->is_gzip = memcmp(input->stored, GZIP_MAGIC, magic_size) == 0;
	if (input->is_gzip && inflateInit2(&input->zlib, GZIP_WINDOW_BITS) != Z_OK)
		return error_no_memory(err);
	for (ssize_t got = 1; got && input->peeked_size < INPUT_PEEK_SIZE;) {
		got = read_fresh(input, input->peeked + input->peeked_size,
				 INPUT_PEEK_SIZE - input->peeked_size, err);
		if (got < 0)
			return false;
		input->peeked_size += (size_t)got;
	}
	return true;
}

struct input *input_from_fd(int fd, const char *name, struct error *err)
{
	AUTO(input_close) struct input *input = allocate_zeroed(sizeof(*input), err);

	if (!input)
		return NULL;
	input->name = name;
	input->fd = fd;
	return start(input, err) ? TAKE(input) : NULL;
}

void input_close(struct input *input)
{
	if (input && input->is_gzip)
		inflateEnd(&input->zlib);
	free(input);
}

const char *input_name(const struct input *input)
{
	return input->name;
}

const char *input_peek(const struct input *input, size_t *size)
{
	*size = input->peeked_size;
	return input->peeked;
}

ssize_t input_read(struct input *input, char *buffer, size_t size, struct error *err)
{
	size_t waiting = MIN(size, input->peeked_size - input->peeked_used);

	/* A short peek has reached the end. Do not read again: a terminal would wait for more. */
	if (!waiting)
		return input->peeked_size < INPUT_PEEK_SIZE ? 0
							    : read_fresh(input, buffer, size, err);
	memcpy(buffer, input->peeked + input->peeked_used, waiting);
	input->peeked_used += waiting;
	return (ssize_t)waiting;
}

size_t input_allowance(const struct input *input)
{
	return INPUT_BASE_ALLOWANCE + INPUT_ALLOWANCE_PER_BYTE * input->stored_total;
}
