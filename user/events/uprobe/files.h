/* Finds the files that the PATH of an event means: the targets may be in containers. */
#pragma once

#include "collect/config.h"
#include "resolve/process/binary.h"

#define EVERY_PROCESS (-1)

struct probed_file {
	struct binary *binary;
	int fd;
	dev_t device;
	ino_t inode;
	bool is_go; /* its runtime cannot survive a return probe */
	size_t size;
	bool has_lost_process;
	pid_t only_pid; /* the one process that needs the probes; or EVERY_PROCESS */
};

typedef VEC(struct probed_file) probed_files;

/*
 * `spec` is PATH, or PATH:REST; `rest` is set to the latter, or to "". PATH is looked up as each
 * target sees it, and as we do if none has it. `targets` may be NULL. Gives at least one file.
 */
bool probed_files_find(probed_files *files, const char *spec, const char **rest,
		       const struct target_config *targets, struct error *err);
void probed_files_clear(probed_files *files);

static inline size_t probed_path_length(const char *spec, const char *rest)
{
	return (size_t)(rest - spec) - (rest[-1] == ':');
}

/* A path by which the kernel finds this very file, in a buffer of that size. */
#define PROBED_PATH_SIZE 32
const char *probed_file_path(const struct probed_file *file, char path[PROBED_PATH_SIZE]);
