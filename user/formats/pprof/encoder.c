#include "formats/pprof/encoder.h"

#include "util/basics.h"
#include "util/text.h"

#define ZLIB_CONST
#include <zlib.h>

#define BATCH_SIZE (64 * KIB)
#define GZIP_WINDOW_BITS (MAX_WBITS + 16)
#define GZIP_MEMORY_LEVEL 8

struct encoder {
	FILE *out;
	z_stream zlib;
	VEC(uint8_t) batch, sample;
	struct intern strings, functions;
	bool out_of_memory;
};

struct encoder *encoder_new(FILE *out, const struct profile *profile, struct error *err)
{
	AUTO(encoder_free) struct encoder *encoder = calloc(1, sizeof(*encoder));

	if (!encoder || deflateInit2(&encoder->zlib, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS,
				     GZIP_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK) {
		error_no_memory(err);
		return NULL;
	}
	encoder->out = out;
	for (string_id id = 0; id < intern_count(&profile->strings); id++)
		encoder_string(encoder, profile_string(profile, id));
	return TAKE(encoder);
}

void encoder_free(struct encoder *encoder)
{
	if (!encoder)
		return;
	deflateEnd(&encoder->zlib);
	VEC_FREE(&encoder->batch);
	VEC_FREE(&encoder->sample);
	intern_clear(&encoder->strings);
	intern_clear(&encoder->functions);
	free(encoder);
}

static void compress_batch(struct encoder *encoder, int flush)
{
	z_stream *zlib = &encoder->zlib;
	uint8_t compressed[BATCH_SIZE / 4];

	zlib->next_in = encoder->batch.items;
	zlib->avail_in = (uInt)encoder->batch.count;
	do {
		zlib->next_out = compressed;
		zlib->avail_out = sizeof(compressed);
		deflate(zlib, flush);
		fwrite(compressed, 1, sizeof(compressed) - zlib->avail_out, encoder->out);
	} while (!zlib->avail_out);
	encoder->batch.count = 0;
}

void encoder_put(struct encoder *encoder, const Pprof__Profile *piece)
{
	size_t size = encoder->batch.count + pprof__profile__get_packed_size(piece);

	if (!VEC_RESERVE(&encoder->batch, size + 1)) {
		encoder->out_of_memory = true;
		return;
	}
	pprof__profile__pack(piece, encoder->batch.items + encoder->batch.count);
	encoder->batch.count = size;
	if (size >= BATCH_SIZE)
		compress_batch(encoder, Z_NO_FLUSH);
}

void encoder_put_sample(struct encoder *encoder, const Pprof__Sample *sample)
{
	size_t size = pprof__sample__get_packed_size(sample);

	if (!VEC_RESERVE(&encoder->sample, size + 1)) {
		encoder->out_of_memory = true;
		return;
	}
	pprof__sample__pack(sample, encoder->sample.items);
	ENCODER_PUT(encoder, sample, ((ProtobufCBinaryData){size, encoder->sample.items}));
}

string_id encoder_string(struct encoder *encoder, const char *text)
{
	uint32_t id = intern_add(&encoder->strings, text, strlen(text));

	encoder->out_of_memory |= id == INTERN_NONE;
	return id;
}

uint64_t encoder_function(struct encoder *encoder, string_id name, string_id file)
{
	Pprof__Function function = PPROF__FUNCTION__INIT;
	const string_id key[] = {name, file};
	uint32_t known = intern_count(&encoder->functions);
	uint32_t index = intern_add(&encoder->functions, key, sizeof(key));

	encoder->out_of_memory |= index == INTERN_NONE;
	/* With no system name beside it, pprof shows the name as it is. */
	function.id = (uint64_t)index + 1;
	function.name = name;
	function.filename = file;
	if (index == known)
		ENCODER_PUT(encoder, function, &function);
	return function.id;
}

/* Strict readers refuse broken UTF-8, and others would send control characters to a terminal. */
static bool put_string(struct encoder *encoder, string_id id)
{
	const char *text = intern_key(&encoder->strings, id);
	size_t length = intern_size(&encoder->strings, id);
	AUTO_FREE char *printable = strdup(text);
	Pprof__RawString raw = PPROF__RAW_STRING__INIT;

	if (!printable)
		return false;
	text_make_printable(printable);
	ENCODER_PUT(encoder, string_table, ((ProtobufCBinaryData){length, (uint8_t *)printable}));
	raw.index = id;
	raw.text = (ProtobufCBinaryData){length, (uint8_t *)text};
	if (!equals(printable, text))
		ENCODER_PUT(encoder, raw_string, &raw);
	return true;
}

bool encoder_finish(struct encoder *encoder, struct error *err)
{
	for (string_id id = 0; id < intern_count(&encoder->strings); id++)
		if (!put_string(encoder, id))
			return error_no_memory(err);
	if (encoder->out_of_memory)
		return error_no_memory(err);
	compress_batch(encoder, Z_FINISH);
	return true;
}
