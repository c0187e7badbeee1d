/* Writes to each pipe from a thread of its own, so that a stuck reader holds up nothing else. */
#pragma once

#include "util/error.h"
#include "util/vec.h"

#include <stdint.h>
#include <sys/stat.h>

#define PIPES_WAIT_FOR_EVER UINT64_MAX

struct pipe_write;

/* The writes that are under way, one for each pipe at most. All zeroes is none. */
typedef VEC(struct pipe_write *) pipe_writes;

/*
 * Starts to write `bytes`, and frees them in any case. `pipe` is what stat() says of `path`. Fails,
 * and writes nothing, if the last write to that pipe has failed or is stuck.
 */
bool pipes_write(pipe_writes *writes, const char *path, const struct stat *pipe, char *bytes,
		 size_t size, struct error *err);
/* Waits for the oldest write, which is then over or given up. There must be one. One that is known
 * to be stuck gets only a moment. */
bool pipes_finish_one(pipe_writes *writes, uint64_t patience_ns, struct error *err);
