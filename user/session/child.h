/* The command that is profiled. It is forked first, and held until the probes are attached. */
#pragma once

#include "util/error.h"

#include <sys/types.h>

struct child {
	pid_t pid; /* 0 if there is none, or it has been reaped */
	int channel;
	const char *name;
};

/* Call it before changing our signals and limits, which the child would inherit. */
bool child_fork(struct child *child, char **command, struct error *err);
/* Returns once the exec has succeeded or failed. */
bool child_release(struct child *child, struct error *err);
/* Ends it if it still runs. Gives its exit status as a shell would, or 0 if we killed it. */
int child_finish(struct child *child, const struct warnings *warnings);
