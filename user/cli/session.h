/* A run of the collector, from the options that describe it to its profiles. */
#pragma once

#include "cli/options.h"
#include "profile/profile.h"

struct session;
struct window_observer;

struct session *session_new(struct error *err);
void session_free(struct session *session);
DEFINE_AUTO(struct session *, session_free)

#define SESSION_OPTION_GROUPS 3
/* Fills in the groups of options that choose events, targets and stacks, and --duration. */
void session_option_groups(struct session *session, struct option_group *groups);

/* Before the start. */
void session_observe(struct session *session, const struct window_observer *observer);

/*
 * Attaches every probe, then starts `command`, which may be NULL. From here on SIGINT, SIGTERM and
 * SIGHUP end the run instead of the process. `warnings` must outlive the session.
 */
bool session_start(struct session *session, char **command, const struct warnings *warnings,
		   struct error *err);
/* "cpu at 99 Hz on the whole machine" */
const char *session_description(const struct session *session);

enum session_state {
	SESSION_RUNNING,
	SESSION_ENDED, /* by the duration, a signal, or the targets' exit */
	SESSION_FAILED,
};

/* Collects until CLOCK_MONOTONIC reaches `until_ns`, or `wake_fd` (if not -1) is readable. */
enum session_state session_run(struct session *session, uint64_t until_ns, int wake_fd,
			       struct error *err);

/* All that was counted since the last call, with no gap and no overlap. The caller frees it. */
struct profile *session_take(struct session *session, struct error *err);

/* False if collecting has failed, even if only while the last profile was being taken. */
bool session_check(const struct session *session, struct error *err);

/* The window that is being collected, and the code that names it. */
const struct window *session_window(const struct session *session);

/* Detaches, and ends the command if it still runs. Gives its status, or 0 if it died of that. */
int session_finish(struct session *session);
