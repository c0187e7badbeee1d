/*
 * Follows one program's /tmp/perf-PID.map as it grows. The file is known by its PID alone, so it
 * may also hold the lines of a program before an exec, or of an earlier process. Those are skipped.
 */
#pragma once

#include "util/error.h"

#include <stdint.h>
#include <sys/types.h>

/* What all perf maps share. It starts as zeroes, apart from `warnings`. */
struct jit_context {
	const struct warnings *warnings;
	uint64_t paid_until_ns; /* token bucket: limits the time spent reading large maps */
	bool warned_of_size, warned_of_age;
};

#define FILE_MARK_SIZE 64

/* A place in a file, with the bytes before it, by which a rewritten file is told. */
struct file_mark {
	ino_t inode;
	off_t offset;
	char tail[FILE_MARK_SIZE];
};

/* What is known of the moment before which a map's lines are not this program's. */
struct jit_origin {
	uint64_t unix_ns; /* 0 stands for the start of a process that was already running */
	bool is_contested; /* another program may have been writing the file until then */
	bool is_exact; /* `earlier` is the end of all that it wrote */
	struct file_mark earlier; /* at least the lines up to here are that program's */
};

struct jit_symbols;

/*
 * For the process that had `tid` at `unix_ns`; NULL if that has ended. The file need not exist yet,
 * and can still be read once the process and its container are gone.
 */
struct jit_symbols *jit_symbols_new(struct jit_context *context, pid_t tid, uint64_t unix_ns,
				    const struct jit_origin *origin);
void jit_symbols_free(struct jit_symbols *symbols);

/* The program ended at `unix_ns`, so no later line is its own. Gives its successor's origin. */
struct jit_origin jit_symbols_end(struct jit_symbols *symbols, uint64_t unix_ns);
/* Whether the process is running the same program now as at `time_ns` (CLOCK_MONOTONIC). */
bool jit_symbols_outlasted(const struct jit_symbols *symbols, uint64_t time_ns);

/*
 * As perf_map_find(), with all that had been written by `time_ns` (CLOCK_MONOTONIC). NULL too while
 * a large map is still being read.
 */
const char *jit_symbols_find(struct jit_symbols *symbols, uint64_t address, uint64_t time_ns,
			     uint64_t *offset);
