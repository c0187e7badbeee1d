/* What ends a run, besides its duration: a signal, or the exit of its targets. */
#pragma once

#include "collect/config.h"

struct endings {
	int epoll_fd; /* readable when endings_reached() may have changed */
	VEC(int) process_fds; /* of the command alone, if there is one */
	const id_list *threads;
	bool has_targets;
};

#define ENDINGS_INIT \
	{ \
		.epoll_fd = -1 \
	}

/* Fails if a target is not there. */
bool endings_watch_targets(struct endings *endings, const struct target_config *targets,
			   struct error *err);
/* From here on SIGINT, SIGTERM and SIGHUP end the run instead of the process. */
bool endings_watch_signals(struct endings *endings, struct error *err);
void endings_close(struct endings *endings);

/* A thread's exit wakes nothing, so call this now and then. */
bool endings_reached(struct endings *endings);
