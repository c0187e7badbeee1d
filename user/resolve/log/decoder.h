/*
 * Copies a kernel log, and adds names and source lines at the ends of its lines. Lines wait in a
 * block, since a crash report says last where its kernel was, and any line may show a wrong build.
 */
#pragma once

#include "resolve/log/witness.h"
#include "util/line_reader.h"

#define LOG_BLOCK_BYTES (16 * MIB)

/* Set the witness and the next three, and zero the rest. */
struct log_decoder {
	struct witness witness;
	const char *name; /* of the log, for errors */
	FILE *out;
	bool is_terminal; /* so the log's own control characters must not reach it */

	VEC(char) block; /* each line ends in a NUL */
	VEC(uint32_t) lengths;
	VEC(char) plain; /* the line that was parsed last */
	bool named_by_link_address;

	/* What the lines so far say of the next frame. */
	bool is_in_trace, follows_entry_code;
	char last_exact[sizeof(struct place_names)];
};

/* Lines of the same boot go together, as far as a block holds them. */
bool log_decoder_add(struct log_decoder *decoder, const struct line *line, struct error *err);
/* Writes the lines that wait. */
bool log_decoder_flush(struct log_decoder *decoder, struct error *err);
void log_decoder_clear(struct log_decoder *decoder);
