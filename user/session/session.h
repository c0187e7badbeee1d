/* One run: starts the command, collects until a stop condition holds, and hands out windows. */
#pragma once

#include "collect/config.h"
#include "profile/profile.h"

struct session;

/* Forks `command`, unless it is NULL, and holds it until the start. */
struct session *session_new(char **command, struct error *err);
void session_free(struct session *session);
DEFINE_AUTO(struct session *, session_free)

/* 0 without a command. */
pid_t session_command_pid(const struct session *session);

/*
 * Attaches every probe, then lets the command run. From here on SIGINT, SIGTERM and SIGHUP end the
 * run instead of the process. `config` must outlive the session. A duration of 0 sets no limit.
 */
bool session_start(struct session *session, const struct collect_config *config,
		   uint64_t duration_ns, struct error *err);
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

/* The window that is being collected, as of the last drain. */
const struct profile *session_so_far(const struct session *session);
/* Adds a note if most user stacks lacked their outer frames. */
void session_suggest_dwarf(const struct session *session, const struct warnings *notes);
/* Says how to name a process's generated code, if it ran little else. */
void session_suggest_jit_flags(const struct session *session, const struct warnings *notes);
void session_suggest_children(const struct session *session, const struct warnings *notes);

/* Detaches, and ends the command if it still runs. Gives its status, or 0 if we killed it. */
int session_finish(struct session *session, const struct warnings *warnings);
