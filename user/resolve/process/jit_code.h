/* The functions that a JIT compiler has listed, with when each came and went, by any clock. */
#pragma once

#include "resolve/segment_map.h"
#include "util/basics.h"

/* Further functions are dropped. */
#define JIT_CODE_MAX_MEMORY (256 * MIB)
/* Beyond this, functions that were replaced are forgotten. */
#define JIT_CODE_MAX_HISTORY (64 * MIB)

/* All zeroes is an empty one. */
struct jit_code {
	struct segment_map map;
	size_t live_bytes, dead_bytes;
	bool keeps_history;
};

void jit_code_clear(struct jit_code *code);

/* Both end the functions that the range overlaps: their code has been freed. */
void jit_code_add(struct jit_code *code, uint64_t start, uint64_t size, const char *name,
		  uint64_t time);
void jit_code_remove(struct jit_code *code, uint64_t start, uint64_t size, uint64_t time);

struct jit_match {
	const char *name; /* valid until the next change; or NULL */
	uint64_t offset;
	bool is_late; /* it was listed only after the first time, but replaced no other */
	bool is_replaced; /* there is no name, since the address changed hands */
};

/* What was at the address from `first` to `last`. */
struct jit_match jit_code_find(const struct jit_code *code, uint64_t address, uint64_t first,
			       uint64_t last);
/* Whether the address has been listed at any time that is still remembered. */
bool jit_code_knows(const struct jit_code *code, uint64_t address);
