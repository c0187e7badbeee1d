/*
 * Follows one program's /tmp/perf-PID.map as it grows. The file is known by its PID alone, so it
 * may also hold the lines of a program before an exec, or of an earlier process. Those are skipped.
 */
#pragma once

#include "resolve/process/jit_code.h"
#include "track/user/jit_context.h"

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

/* How much of the file had been written at a fork. Its lines have no times, so that can be vague.
 */
struct jit_fork {
	uint64_t reading; /* the count of times that the file was read from its start */
	off_t at_least, at_most; /* 0 if nothing is inherited */
	bool is_past; /* before the profile, so that it is not known which memory is inherited */
};

struct jit_fork jit_symbols_fork(struct jit_symbols *symbols, uint64_t unix_ns, bool saw_fork);
/* A line that may be from after the fork only counts if it replaced none, in inherited memory. */
struct jit_match jit_symbols_find_at_fork(struct jit_symbols *symbols, uint64_t address,
					  const struct jit_fork *fork, bool is_inherited);

/*
 * As perf_map_find(), with all that had been written by `time_ns` (CLOCK_MONOTONIC). NULL too while
 * a large map is still being read.
 */
const char *jit_symbols_find(struct jit_symbols *symbols, uint64_t address, uint64_t time_ns,
			     uint64_t *offset);
