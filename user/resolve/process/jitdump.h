/* The records that a JIT compiler appends to jit-PID.dump: where it put each function, and when. */
#pragma once

#include "resolve/process/jit_code.h"

#define JITDUMP_HEADER_SIZE 40
/* A longer one is cut. */
#define JITDUMP_MAX_NAME (4 * KIB)

/* Set the first two members, and zero the rest. */
struct jitdump {
	uint64_t clock_offset_ns; /* how far the writer's CLOCK_MONOTONIC is ahead of ours */
	uint64_t now_ns; /* no record can be later; keep it up to date */

	struct jit_code code;
	uint8_t header[JITDUMP_HEADER_SIZE];
	bool has_header, is_damaged;
	bool is_untimed; /* by another clock, so that a later record simply displaces an earlier one
			  */
	uint64_t latest_ns; /* of the records so far */
};

/*
 * Takes the records that start in `bytes`, and gives how far on the next call has to start. That
 * can be past `size`, since machine code is skipped. It is 0 if more bytes are needed, which is
 * never so for twice JITDUMP_MAX_NAME of them; and for good once the file proves damaged.
 */
uint64_t jitdump_parse(struct jitdump *dump, const char *bytes, size_t size);
