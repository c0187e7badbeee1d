#include "deliver/pipes.h"

#include "deliver/atomic_file.h"
#include "util/basics.h"
#include "util/threads.h"

/* A reader that is merely slow gets this long to catch up. Collection waits meanwhile. */
#define GRACE_NS NS_PER_SECOND

struct pipe_write {
	pthread_t thread;
	dev_t device;
	ino_t inode;
	char *bytes;
	size_t size;
	bool is_stuck, succeeded;
	struct error failure;
	char path[];
};

static void *write_whole(void *context)
{
	struct pipe_write *job = context;
	AUTO(atomic_file_close)
	struct atomic_file *file = atomic_file_open(job->path, FILE_PRIVATE, &job->failure);

	if (file) {
		/* Not through the stream: exit() flushes those, and would wait for the reader too.
		 */
		atomic_file_write(file, job->bytes, job->size);
		job->succeeded = atomic_file_commit(file, &job->failure);
	}
	return NULL;
}

static bool has_ended(const struct pipe_write *job, uint64_t patience_ns)
{
	if (patience_ns == PIPES_WAIT_FOR_EVER)
		return !pthread_join(job->thread, NULL);

	uint64_t end = clock_ns(CLOCK_MONOTONIC) + patience_ns;
	struct timespec time = {(time_t)(end / NS_PER_SECOND), (long)(end % NS_PER_SECOND)};

	return !pthread_clockjoin_np(job->thread, NULL, CLOCK_MONOTONIC, &time);
}

static struct pipe_write *take(pipe_writes *writes, size_t index)
{
	struct pipe_write *job = writes->items[index];

	memmove(writes->items + index, writes->items + index + 1,
		(--writes->count - index) * sizeof(void *));
	if (!writes->count)
		VEC_FREE(writes);
	return job;
}

static bool retire(struct pipe_write *job, struct error *err)
{
	bool succeeded = job->succeeded;

	if (!succeeded)
		*err = job->failure;
	free(job->bytes);
	free(job);
	return succeeded;
}

static bool say_stuck(const struct pipe_write *job, struct error *err)
{
	return error_set(err, "cannot write %s: nothing is reading it",
			 equals(job->path, "-") ? "to standard output" : job->path);
}

/* A stuck write is never cut short: the next one would continue its last line. */
static bool await_pipe(pipe_writes *writes, const struct stat *pipe, struct error *err)
{
	for (size_t i = 0; i < writes->count; i++) {
		struct pipe_write *job = writes->items[i];

		if (job->device != pipe->st_dev || job->inode != pipe->st_ino)
			continue;
		if (has_ended(job, job->is_stuck ? 0 : GRACE_NS))
			return retire(take(writes, i), err);
		job->is_stuck = true;
		return say_stuck(job, err);
	}
	return true;
}

bool pipes_write(pipe_writes *writes, const char *path, const struct stat *pipe, char *bytes,
		 size_t size, struct error *err)
{
	AUTO_FREE char *owned = bytes;
	AUTO_FREE struct pipe_write *job = calloc(1, sizeof(*job) + strlen(path) + 1);

	if (!await_pipe(writes, pipe, err))
		return false;
	if (!job || !VEC_RESERVE(writes, writes->count + 1))
		return error_no_memory(err);
	job->device = pipe->st_dev;
	job->inode = pipe->st_ino;
	job->bytes = owned;
	job->size = size;
	memcpy(job->path, path, strlen(path) + 1);
	if (!thread_start(&job->thread, write_whole, job))
		return error_errno(err, "cannot start a thread to write %s", path);
	(void)TAKE(owned);
	writes->items[writes->count++] = TAKE(job);
	return true;
}

bool pipes_finish_one(pipe_writes *writes, uint64_t patience_ns, struct error *err)
{
	struct pipe_write *job = take(writes, 0);

	if (has_ended(job, job->is_stuck ? GRACE_NS : patience_ns))
		return retire(job, err);
	/* The thread keeps its memory until the program exits. */
	pthread_detach(job->thread);
	return say_stuck(job, err);
}
