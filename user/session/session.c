#include "session/session.h"

#include "collect/bpf_loading.h"
#include "profile/named.h"
#include "session/child.h"
#include "session/child_activity.h"
#include "session/stop_conditions.h"
#include "session/title.h"
#include "track/recorder.h"
#include "util/basics.h"
#include "util/text.h"

#include <poll.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/utsname.h>

#define FEWEST_STACKS_TO_JUDGE 20

struct session {
	char **command;
	struct child child;
	struct stop_conditions conditions;
	struct recorder *recorder;
	uint64_t end_ns;
	bool has_ended, saw_events;
	struct family_time family_time; /* at the start */
	char target[TITLE_SIZE], description[3 * TITLE_SIZE];
};

/* Each CPU, tracepoint and mapped file takes a descriptor. */
static void allow_many_descriptors(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit))
		return;
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
}

struct session *session_new(char **command, struct error *err)
{
	AUTO(session_free) struct session *session = allocate_zeroed(sizeof(*session), err);

	if (!session)
		return NULL;
	session->command = command;
	session->conditions.epoll_fd = -1;
	/* First, so that the command inherits none of the changes below. */
	if (command && !child_fork(&session->child, command, err))
		return NULL;
	allow_many_descriptors();
	/* A closed pipe or a file size limit is then an error that we can report. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	return TAKE(session);
}

void session_free(struct session *session)
{
	if (!session)
		return;
	session_finish(session, NULL);
	stop_conditions_close(&session->conditions);
	free(session);
}

pid_t session_command_pid(const struct session *session)
{
	return session->child.pid;
}

static void add_to_description(struct session *session, const char *options)
{
	if (*options && !strstr(session->description, options))
		TEXT_APPEND(session->description,
			    strstr(session->description, ", with --") ? " " : ", with ", "%s",
			    options);
}

static void describe_options(struct session *session, const struct collect_config *config)
{
	char during[OPTIONS_TITLE_SIZE] = "";

	VEC_FOR_EACH(event, &config->events) {
		char options[OPTIONS_TITLE_SIZE] = "";

		title_event_options(config, event, options);
		add_to_description(session, options);
	}
	title_during(config, during);
	add_to_description(session, during);
}

bool session_start(struct session *session, const struct collect_config *config,
		   uint64_t duration_ns, struct error *err)
{
	char events[TITLE_SIZE] = "";

	if (!stop_conditions_watch_targets(&session->conditions, &config->targets, err))
		return false;
	title_events(config, events);
	title_targets(&config->targets, session->command, session->target);
	snprintf(session->description, sizeof(session->description), "%s on %s", events,
		 session->target);
	describe_options(session, config);
	session->recorder = recorder_open(config, err);
	if (!session->recorder || !stop_conditions_watch_signals(&session->conditions, err))
		return false;
	session->family_time = family_time_now(&config->targets);
	session->end_ns = duration_ns ? clock_ns(CLOCK_MONOTONIC) + duration_ns : UINT64_MAX;
	return recorder_start(session->recorder, err) &&
	       (!session->command || child_release(&session->child, err));
}

const char *session_description(const struct session *session)
{
	return session->description;
}

const struct profile *session_so_far(const struct session *session)
{
	return recorder_window(session->recorder)->profile;
}

void session_suggest_dwarf(const struct session *session, const struct warnings *notes)
{
	const struct window *window = recorder_window(session->recorder);
	const struct user_stack_quality *stacks = &window->user_stacks;
	const struct collect_config *config = window->config;
	/* A few stray samples say little, but one wait may be the whole profile. */
	uint64_t fewest = any_event_has(config, EVENT_SAMPLED) ? FEWEST_STACKS_TO_JUDGE : 1;

	if ((kernel_has_btf() || any_event_has(config, EVENT_SAMPLED)) &&
	    !config->user_stack_bytes && stacks->taken >= fewest &&
	    stacks->cut_short * 2 > stacks->taken)
		warnings_add(notes,
			     "%.0f%% of user stacks look cut short, as in code without frame "
			     "pointers; try "
			     "--user-unwinder dwarf",
			     percent_of(stacks->cut_short, stacks->taken));
}

void session_suggest_jit_flags(const struct session *session, const struct warnings *notes)
{
	const struct user_code *code = recorder_window(session->recorder)->namer.watchers->user;

	if (code)
		user_code_advise(code, FEWEST_STACKS_TO_JUDGE, notes);
}

void session_suggest_children(const struct session *session, const struct warnings *notes)
{
	suggest_children(&recorder_window(session->recorder)->config->targets, session->family_time,
			 session->saw_events, notes);
}

enum {
	WAIT_FOR_WAKE,
	WAIT_FOR_STOP,
	WAIT_FOR_RECORDER,
	WAITS = WAIT_FOR_RECORDER + RECORDER_FDS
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
	struct pollfd waits[WAITS] = {{wake_fd, POLLIN}, {session->conditions.epoll_fd, POLLIN}};
	int fds[RECORDER_FDS];

	recorder_fds(session->recorder, fds);
	for (size_t i = 0; i < RECORDER_FDS; i++)
		waits[WAIT_FOR_RECORDER + i] = (struct pollfd){fds[i], POLLIN};
	while (!session->has_ended) {
		uint64_t due_ns = recorder_due_ns(session->recorder);

		if (!wait_until(waits, MIN(MIN(until_ns, session->end_ns), due_ns), err))
			return SESSION_FAILED;

		uint64_t now = clock_ns(CLOCK_MONOTONIC);
		bool may_have_ended = waits[WAIT_FOR_STOP].revents || now >= MIN(due_ns, until_ns);

		session->has_ended =
			now >= session->end_ns ||
			(may_have_ended &&
			 stop_conditions_reached(&session->conditions,
						 recorder_programs(session->recorder)));
		if (session->has_ended)
			break;
		session->has_ended = !recorder_service(session->recorder, err);
		if (session->has_ended)
			return SESSION_FAILED;
		if (now >= until_ns || waits[WAIT_FOR_WAKE].revents)
			return SESSION_RUNNING;
	}
	return SESSION_ENDED;
}

static void record_options(const struct collect_config *config, struct profile *profile)
{
	char of_stacks[TITLE_SIZE] = "";

	title_stack_options(config, of_stacks);
	profile->origin.stack_options = profile_add_string(profile, of_stacks);
	VEC_FOR_EACH(event, &config->events) {
		char options[OPTIONS_TITLE_SIZE] = "";

		title_event_options(config, event, options);
		title_during(config, options);
		if (event->index < profile->events.count)
			profile->events.items[event->index].options =
				profile_add_string(profile, options);
	}
}

struct profile *session_take(struct session *session, struct error *err)
{
	struct profile *profile = recorder_take(session->recorder, session->has_ended, err);
	struct utsname system;

	if (!profile)
		return NULL;
	session->saw_events |= profile->accounts.seen > 0;
	if (session->has_ended && session->command && !session->conditions.process_fds.count)
		stop_conditions_warn_of_survivors(
			recorder_programs(session->recorder), session->command[0],
			recorder_window(session->recorder)->config->warnings);
	profile->origin.target = profile_add_string(profile, session->target);
	record_options(recorder_window(session->recorder)->config, profile);
	if (!uname(&system)) {
		profile->origin.host = profile_add_string(profile, system.nodename);
		profile->origin.kernel_release = profile_add_string(profile, system.release);
	}
	return profile;
}

bool session_check(const struct session *session, struct error *err)
{
	return recorder_check(session->recorder, err);
}

int session_finish(struct session *session, const struct warnings *warnings)
{
	recorder_close(TAKE(session->recorder));
	return child_finish(&session->child, warnings);
}
