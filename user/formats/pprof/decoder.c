#include "formats/pprof/decoder.h"

#include "util/varint.h"

#define READ_SIZE (256 * KIB)
#define HEADER_READ_SIZE (16 * KIB)
#define MALLOC_OVERHEAD 24

#define SAMPLE_FIELD 2
#define VERSION_FIELD 100

typedef VEC(char) byte_list;

bool decoder_refuse(struct decoder *decoder, const char *format, ...)
{
	char reason[sizeof(decoder->err->message)];

	if (decoder->failed)
		return false;
	decoder->failed = true;
	FORMAT_ARGUMENTS(reason, format);
	return error_set(decoder->err, "%s %s", decoder->name, reason);
}

bool decoder_damaged(struct decoder *decoder, const char *fault)
{
	return decoder_refuse(decoder, "is a damaged pprof file: %s", fault);
}

bool decoder_no_memory(struct decoder *decoder)
{
	return decoder_refuse(decoder, "cannot be read: out of memory");
}

bool decoder_spend(struct decoder *decoder, size_t bytes)
{
	if (bytes > decoder->budget)
		return decoder_refuse(decoder, "expands past the limit for a file of its size; "
					       "if you trust it, gunzip it first");
	decoder->budget -= bytes;
	return true;
}

/* Decoding has a memory budget, because two bytes of a file can unpack into a hundred. */
static void *allocate(void *context, size_t size)
{
	struct decoder *decoder = context;
	void *memory = decoder_spend(decoder, size + MALLOC_OVERHEAD) ? malloc(size) : NULL;

	if (!memory)
		decoder_no_memory(decoder);
	return memory;
}

static void release(void *context, void *memory)
{
	(void)context;
	free(memory);
}

/* In our own files, all the times precede the first sample. 0 if that is not in these bytes. */
static size_t size_of_header(const byte_list *bytes)
{
	const uint8_t *start = (const uint8_t *)bytes->items, *end = start + bytes->count;
	bool is_ours = false;
	uint64_t key, value;

	for (const uint8_t *field = start, *at = start;
	     read_varint(&at, end, &key) && read_varint(&at, end, &value); field = at) {
		if (key / 8 == SAMPLE_FIELD)
			return is_ours ? (size_t)(field - start) : 0;
		is_ours |= key / 8 == VERSION_FIELD && value == PPROF_FORMAT_VERSION;
		if (key % 8 == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED && value <= (size_t)(end - at))
			at += value;
		else if (key % 8 != PROTOBUF_C_WIRE_TYPE_VARINT)
			break;
	}
	return 0;
}

/* Stops at the end, or once it has `enough`. */
static bool read_more(struct input *input, byte_list *bytes, size_t enough, struct error *err)
{
	for (ssize_t got = 1; got && bytes->count < enough;) {
		if (!VEC_RESERVE(bytes, bytes->count + READ_SIZE))
			return error_no_memory(err);
		got = input_read(input, bytes->items + bytes->count, MIN(READ_SIZE, enough), err);
		if (got < 0)
			return false;
		bytes->count += (size_t)got;
		if (bytes->count > READER_PPROF_BYTES)
			return error_set(err, "%s is larger than the limit of %zu MiB",
					 input_name(input), READER_PPROF_BYTES / MIB);
	}
	return true;
}

static bool read_bytes(struct decoder *decoder, struct input *input, byte_list *bytes)
{
	if (decoder->is_only_header && !read_more(input, bytes, HEADER_READ_SIZE, decoder->err))
		return false;

	size_t size = bytes->count ? size_of_header(bytes) : 0;

	decoder->is_only_header = size;
	bytes->count = size ?: bytes->count;
	return size || read_more(input, bytes, SIZE_MAX, decoder->err);
}

static bool unpack(struct decoder *decoder, struct input *input)
{
	AUTO_VEC byte_list bytes = {0};

	decoder->failed = !read_bytes(decoder, input, &bytes);
	decoder->budget = input_allowance(input);
	if (!decoder->failed)
		decoder->file = pprof__profile__unpack(&decoder->allocator, bytes.count,
						       (const uint8_t *)bytes.items);
	decoder->budget = READER_TEXT_ALLOWANCES * input_allowance(input);
	return decoder->file ||
	       decoder_refuse(decoder, "is damaged, or is neither pprof nor folded stacks");
}

static bool restore_raw_strings(struct decoder *decoder)
{
	Pprof__Profile *file = decoder->file;

	for (size_t i = 0; i < file->n_raw_string; i++) {
		Pprof__RawString *raw = file->raw_string[i];

		if (!raw->index || raw->index >= file->n_string_table)
			return decoder_damaged(decoder, "a string is missing");

		ProtobufCBinaryData printable = file->string_table[raw->index];

		file->string_table[raw->index] = raw->text;
		raw->text = printable;
	}
	return true;
}

bool decoder_start(struct decoder *decoder, struct input *input)
{
	decoder->name = input_name(input);
	decoder->allocator = (ProtobufCAllocator){allocate, release, decoder};
	if (!unpack(decoder, input))
		return false;

	const Pprof__Profile *file = decoder->file;

	decoder->is_ours = file->format_version != 0;
	if (decoder->is_only_header)
		return true;
	if (file->format_version > PPROF_FORMAT_VERSION)
		return decoder_refuse(decoder,
				      "has format version %u, and this kprobe-prof reads up to %d; "
				      "use a newer one",
				      file->format_version, PPROF_FORMAT_VERSION);
	if (!file->n_sample_type || !file->n_string_table || file->string_table[0].len)
		return decoder_refuse(decoder, "is damaged, or is neither pprof nor folded stacks");
	if (decoder->is_ours && !file->recording)
		return decoder_damaged(decoder, "its list of events is missing");
	decoder->strings = calloc(file->n_string_table, sizeof(*decoder->strings));
	return decoder->strings ? restore_raw_strings(decoder) : decoder_no_memory(decoder);
}

void decoder_clear(struct decoder *decoder)
{
	pprof__profile__free_unpacked(decoder->file, &decoder->allocator);
	free(decoder->strings);
}

static string_id keep_string(struct decoder *decoder, const ProtobufCBinaryData *bytes)
{
	if (bytes->len > READER_NAME_BYTES)
		return decoder_refuse(decoder, "has a name longer than the limit of %zu bytes",
				      READER_NAME_BYTES);
	if (!bytes->len || !bytes->data[0])
		return 0;

	AUTO_FREE char *text = strndup((const char *)bytes->data, bytes->len);

	return text ? profile_add_string(decoder->profile, text) : decoder_no_memory(decoder);
}

string_id decoder_string(struct decoder *decoder, int64_t index)
{
	if ((uint64_t)index >= decoder->file->n_string_table)
		return decoder_damaged(decoder, "a string is missing");
	if (!decoder->strings[index])
		decoder->strings[index] = keep_string(decoder, &decoder->file->string_table[index]);
	return decoder->strings[index];
}

const char *decoder_text(struct decoder *decoder, int64_t index)
{
	return profile_string(decoder->profile, decoder_string(decoder, index));
}

Pprof__Sample *decoder_sample(struct decoder *decoder, size_t index)
{
	const ProtobufCBinaryData *bytes = &decoder->file->sample[index];
	Pprof__Sample *sample = pprof__sample__unpack(&decoder->allocator, bytes->len, bytes->data);

	if (!sample)
		decoder_damaged(decoder, "a sample cannot be decoded");
	return sample;
}

void decoder_free_sample(struct decoder *decoder, Pprof__Sample *sample)
{
	pprof__sample__free_unpacked(sample, &decoder->allocator);
}

bool id_index_add(struct decoder *decoder, struct id_index *index, uint64_t id)
{
	if (!intern_count(&index->ids) && id == (uint64_t)index->count + 1) {
		index->count++;
		return true;
	}
	for (uint64_t earlier = intern_count(&index->ids) + 1; earlier <= index->count; earlier++)
		if (intern_add(&index->ids, &earlier, sizeof(earlier)) == INTERN_NONE)
			return decoder_no_memory(decoder);

	uint32_t place = intern_add(&index->ids, &id, sizeof(id));

	if (place == INTERN_NONE)
		return decoder_no_memory(decoder);
	return place == index->count++ ||
	       decoder_damaged(decoder, "an ID is used twice; if it is several files joined "
					"together, give each by itself");
}

uint32_t id_index_find(struct decoder *decoder, const struct id_index *index, uint64_t id)
{
	uint64_t place =
		intern_count(&index->ids) ? intern_find(&index->ids, &id, sizeof(id)) : id - 1;

	if (place < index->count)
		return (uint32_t)place;
	decoder_damaged(decoder, "it refers to a location, function or mapping that it lacks");
	return INTERN_NONE;
}
