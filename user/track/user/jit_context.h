/* What the readers of all perf maps and jitdumps share: their warnings, and their time. */
#pragma once

#include "util/basics.h"
#include "util/error.h"

#include <sys/types.h>

#define JIT_MAX_FILE_SIZE (4 * (uint64_t)GIB)
#define JIT_CHUNK_SIZE (64 * KIB)
/* An addition up to this size is always read. */
#define JIT_SMALL_ADDITION (4 * JIT_CHUNK_SIZE)
/* Between looks at a file that is missing, or too large to read at once. */
#define JIT_RETRY_NS (10 * NS_PER_MS)

/* It starts as zeroes, apart from `warnings`. */
struct jit_context {
	const struct warnings *warnings;
	uint64_t paid_until_ns; /* token bucket: limits the time spent reading large files */
	bool warned_of_size, warned_of_age;
};

/* Whether a chunk of a large addition may be read now. If not, warns of `what`, "the perf map". */
bool jit_may_read(struct jit_context *context, const char *what, pid_t pid);
/* After that chunk. */
void jit_pay_for_reading(struct jit_context *context, uint64_t since_ns);
