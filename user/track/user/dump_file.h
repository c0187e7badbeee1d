/* Follows one program's jitdump as it grows. A runtime announces it by mapping it as code. */
#pragma once

#include "resolve/process/jitdump.h"
#include "track/user/find_file.h"
#include "track/user/jit_context.h"

struct dump_file;

/* The PID in a path such as "/tmp/jit-123.dump"; otherwise 0. */
pid_t dump_file_writer(const char *path);

/* NULL if the file cannot be had. It can still be read once it is deleted. */
struct dump_file *dump_file_new(struct jit_context *context, const struct reported_mapping *mapping,
				const struct mapper *mapper);
void dump_file_free(struct dump_file *file);

/*
 * With all that had been written by `time_ns` (CLOCK_MONOTONIC). NULL while that is still being
 * read, and for a file that is damaged.
 */
const struct jitdump *dump_file_as_of(struct dump_file *file, uint64_t time_ns);
