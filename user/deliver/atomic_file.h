/*
 * A file that takes its name only once it is whole and on disk. Symbolic links are followed, and a
 * replaced file's owner and mode are kept, unless it is a stranger's in a sticky folder. Under sudo
 * a new file belongs to the caller. What cannot be replaced (a device, a FIFO, /dev/stdout,
 * or "-" for standard output) is written in place.
 */
#pragma once

#include "util/error.h"
#include "util/scope.h"

struct atomic_file;

/* Who may read a new file. */
enum file_audience {
	FILE_PUBLIC, /* whoever the umask allows */
	FILE_PRIVATE, /* its owner */
};

/* Whether `path` could be written. Leaves nothing behind, and does not disturb a FIFO's reader. */
bool atomic_file_check(const char *path, struct error *err);

/* `path` must outlive the file. */
struct atomic_file *atomic_file_open(const char *path, enum file_audience audience,
				     struct error *err);
/* Discards what has not been committed. */
void atomic_file_close(struct atomic_file *file);
DEFINE_AUTO(struct atomic_file *, atomic_file_close)

FILE *atomic_file_stream(const struct atomic_file *file);
/* In place of the stream, with no buffer. A failure is reported by the commit. */
void atomic_file_write(struct atomic_file *file, const char *bytes, size_t size);
bool atomic_file_is_terminal(const struct atomic_file *file);
/* Reports any earlier failure to write to the stream. */
bool atomic_file_commit(struct atomic_file *file, struct error *err);
