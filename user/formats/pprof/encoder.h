/*
 * Writes a pprof file piece by piece. Protobuf messages that follow each other read as one, so each
 * piece is a Profile with a few fields set, and the whole is never in memory.
 *
 * Running out of memory sets a flag, which encoder_finish() reports.
 */
#pragma once

#include "formats/pprof/schema.h"

struct encoder;

/* The string table starts as the profile's, so a string_id is also an index into it. */
struct encoder *encoder_new(FILE *out, const struct profile *profile, struct error *err);
void encoder_free(struct encoder *encoder);
DEFINE_AUTO(struct encoder *, encoder_free)

void encoder_put(struct encoder *encoder, const Pprof__Profile *piece);
void encoder_put_sample(struct encoder *encoder, const Pprof__Sample *sample);

/* Puts one message into the repeated `field`. */
#define ENCODER_PUT(encoder, field, message) \
	do { \
		Pprof__Profile piece_ = PPROF__PROFILE__INIT; \
		__auto_type item_ = (message); \
		piece_.n_##field = 1; \
		piece_.field = &item_; \
		encoder_put(encoder, &piece_); \
	} while (0)

/* The text's index in the string table. */
string_id encoder_string(struct encoder *encoder, const char *text);
/* The function's ID. It is written the first time that it is asked for. */
uint64_t encoder_function(struct encoder *encoder, string_id name, string_id file);

/* Writes the string table, and ends the gzip stream. */
bool encoder_finish(struct encoder *encoder, struct error *err);
