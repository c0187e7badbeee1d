/*
 * A pprof file's tables, with every reference into them checked, and what reading it may cost.
 *
 * The first fault is kept and reading goes on with harmless values, so callers test `failed` only
 * once for each item.
 */
#pragma once

#include "formats/format.h"
#include "formats/pprof/schema.h"

struct decoder {
	const char *name;
	struct profile *profile;
	Pprof__Profile *file;
	bool is_ours, failed;
	/* Set it if the times will do. It stays set if `file` has only what precedes the samples.
	 */
	bool is_only_header;
	struct error *err;

	ProtobufCAllocator allocator;
	size_t budget; /* in bytes: of memory to decode with, and then of stacks as text */
	string_id *strings; /* by index in the file; 0 until it is used */
};

/* Finds the items of a table by the IDs that the file gave them. */
struct id_index {
	struct intern ids; /* empty while the IDs are 1, 2, 3, as they nearly always are */
	uint32_t count;
};

/* Set `profile` and `err`, and zero the rest. Clear it whatever the result. */
bool decoder_start(struct decoder *decoder, struct input *input);
void decoder_clear(struct decoder *decoder);

/* Each of these sets `failed`, and is false. The text follows the file's name. */
PRINTF_LIKE(2) bool decoder_refuse(struct decoder *decoder, const char *format, ...);
bool decoder_damaged(struct decoder *decoder, const char *fault);
bool decoder_no_memory(struct decoder *decoder);

/* Takes from the budget, and refuses the file once that is spent. */
bool decoder_spend(struct decoder *decoder, size_t bytes);

string_id decoder_string(struct decoder *decoder, int64_t index);
const char *decoder_text(struct decoder *decoder, int64_t index);

Pprof__Sample *decoder_sample(struct decoder *decoder, size_t index);
void decoder_free_sample(struct decoder *decoder, Pprof__Sample *sample);

/* Call it for each item in turn. */
bool id_index_add(struct decoder *decoder, struct id_index *index, uint64_t id);
/* The item's place in its table; or INTERN_NONE, and the decoder has failed. */
uint32_t id_index_find(struct decoder *decoder, const struct id_index *index, uint64_t id);
