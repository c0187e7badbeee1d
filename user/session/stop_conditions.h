/* What ends a run, besides its duration: a signal, or the exit of its targets. */
#pragma once

#include "collect/targets.h"

struct stop_conditions {
	int epoll_fd; /* starts as -1; readable when a condition may have been reached */
	VEC(int) process_fds; /* of the command alone, if there is one */
	const id_list *threads;
	bool has_targets;
};

/* Fails if a target is not there. */
bool stop_conditions_watch_targets(struct stop_conditions *conditions,
				   const struct target_config *targets, struct error *err);
/* From here on SIGINT, SIGTERM and SIGHUP end the run instead of the process. */
bool stop_conditions_watch_signals(struct stop_conditions *conditions, struct error *err);
void stop_conditions_close(struct stop_conditions *conditions);

/* A thread's exit wakes nothing, so call this now and then. */
bool stop_conditions_reached(struct stop_conditions *conditions, const struct profile_bpf *bpf);

/* Once the command has exited: names the processes that it started and that still run. */
void stop_conditions_warn_of_survivors(const struct profile_bpf *bpf, const char *command,
				       const struct warnings *warnings);
