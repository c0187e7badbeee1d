#include "cli/session.h"

#include "cli/collect_options.h"
#include "collect/bpf_loading.h"
#include "collect/collector.h"
#include "session/child.h"
#include "session/stop_conditions.h"
#include "session/title.h"
#include "util/basics.h"

#include <poll.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/utsname.h>

#define PHRASE_SIZE 256

struct session {
	struct collect_options options;
	struct child child;
	struct endings endings;
	struct collector *collector;
	uint64_t end_ns;
	bool has_ended;
	char target[PHRASE_SIZE], description[3 * PHRASE_SIZE];
};

struct session *session_new(struct error *err)
{
	struct session *session = calloc(1, sizeof(*session));

	if (session)
		session->endings = (struct endings)ENDINGS_INIT;
	else
		error_no_memory(err);
	return session;
}

void session_free(struct session *session)
{
	if (!session)
		return;
	session_finish(session);
	endings_close(&session->endings);
	collect_options_clear(&session->options);
	free(session);
}

void session_option_groups(struct session *session, struct option_group *groups)
{
	groups[0] = (struct option_group){"Events", event_option_specs, &session->options};
	groups[1] = (struct option_group){"Targets (default: the whole machine)",
					  target_option_specs, &session->options};
	groups[2] = (struct option_group){"Stacks", stack_option_specs, &session->options};
}

void session_observe(struct session *session, const struct window_observer *observer)
{
	session->options.config.observer = *observer;
}

/* Each CPU, tracepoint and mapped file takes a descriptor. */
static void allow_many_descriptors(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit))
		return;
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
}

static void describe(struct session *session, char **command)
{
	const struct collect_config *config = &session->options.config;
	char events[PHRASE_SIZE];

	subject_events(config, events, sizeof(events));
	subject_targets(&config->targets, command, session->target, sizeof(session->target));
	snprintf(session->description, sizeof(session->description), "%s on %s", events,
		 session->target);
}

bool session_start(struct session *session, char **command, const struct warnings *warnings,
		   struct error *err)
{
	struct collect_options *options = &session->options;

	options->config.warnings = warnings;
	if (options->verbose)
		bpf_loading_log_to(warnings);
	if (command && !child_fork(&session->child, command, err))
		return false;
	options->config.targets.command = session->child.pid;
	allow_many_descriptors();
	/* A closed pipe or a file size limit is then an error that we can report. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	if (!collect_options_finish(options, err) ||
	    !endings_watch_targets(&session->endings, &options->config.targets, err))
		return false;
	describe(session, command);
	session->collector = collector_open(&options->config, err);
	if (!session->collector || !endings_watch_signals(&session->endings, err))
		return false;
	session->end_ns = options->duration_ns ? clock_ns(CLOCK_MONOTONIC) + options->duration_ns
					       : UINT64_MAX;
	return collector_start(session->collector, err) &&
	       (!command || child_release(&session->child, err));
}

const char *session_description(const struct session *session)
{
	return session->description;
}

const struct window *session_window(const struct session *session)
{
	return collector_window(session->collector);
}

enum {
	WAIT_FOR_WAKE,
	WAIT_FOR_ENDING,
	WAIT_FOR_COLLECTOR,
	WAITS = WAIT_FOR_COLLECTOR + COLLECTOR_FDS
};

static bool wait_until(struct pollfd waits[WAITS], uint64_t until_ns, struct error *err)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC), left = until_ns > now ? until_ns - now : 0;
	struct timespec timeout = {(time_t)(left / NS_PER_SECOND), (long)(left % NS_PER_SECOND)};

	return ppoll(waits, WAITS, &timeout, NULL) >= 0 || errno == EINTR ||
	       error_errno(err, "cannot wait for events");
}

enum session_state session_run(struct session *session, uint64_t until_ns, int wake_fd,
			       struct error *err)
{
	struct pollfd waits[WAITS] = {{wake_fd, POLLIN}, {session->endings.epoll_fd, POLLIN}};
	int fds[COLLECTOR_FDS];

	collector_fds(session->collector, fds);
	for (size_t i = 0; i < COLLECTOR_FDS; i++)
		waits[WAIT_FOR_COLLECTOR + i] = (struct pollfd){fds[i], POLLIN};
	while (!session->has_ended) {
		uint64_t due_ns = collector_due_ns(session->collector);

		if (!wait_until(waits, MIN(MIN(until_ns, session->end_ns), due_ns), err))
			return SESSION_FAILED;

		uint64_t now = clock_ns(CLOCK_MONOTONIC);
		bool may_have_ended =
			waits[WAIT_FOR_ENDING].revents || now >= MIN(due_ns, until_ns);

		session->has_ended = now >= session->end_ns ||
				     (may_have_ended && endings_reached(&session->endings));
		if (session->has_ended)
			break;
		session->has_ended = !collector_service(session->collector, err);
		if (session->has_ended)
			return SESSION_FAILED;
		if (now >= until_ns || waits[WAIT_FOR_WAKE].revents)
			return SESSION_RUNNING;
	}
	return SESSION_ENDED;
}

struct profile *session_take(struct session *session, struct error *err)
{
	struct profile *profile = collector_take(session->collector, session->has_ended, err);
	struct utsname system;

	if (!profile)
		return NULL;
	profile->origin.target = profile_add_string(profile, session->target);
	if (!uname(&system)) {
		profile->origin.host = profile_add_string(profile, system.nodename);
		profile->origin.kernel_release = profile_add_string(profile, system.release);
	}
	return profile;
}

bool session_check(const struct session *session, struct error *err)
{
	return collector_check(session->collector, err);
}

int session_finish(struct session *session)
{
	collector_close(TAKE(session->collector));
	return child_finish(&session->child);
}
