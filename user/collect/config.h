/* What to collect. */
#pragma once

#include "collect/event.h"

#include <sys/types.h>

/* For --state, in the order of enum sleep_state's bits. */
#define SLEEP_STATE_LETTERS "SDRIT"

typedef VEC(int) id_list;

struct target_config {
	id_list pids, tids, cpus;
	string_list comms, cgroups;
	bool children; /* of `pids` */
	pid_t command; /* a child that has yet to exec, or 0 */
	/* Where raw tracepoints are not enough to follow the command; else 0. */
	uint32_t fork_tracepoint_id, child_pid_offset, exec_tracepoint_id;
};

enum kernel_unwinder_mode {
	KERNEL_UNWINDER_AUTO,
	KERNEL_UNWINDER_CACHED,
	KERNEL_UNWINDER_KERNEL,
	KERNEL_UNWINDER_VERIFY,
};

static inline bool follows_forks(const struct target_config *targets)
{
	return targets->command || targets->children;
}

struct collect_config {
	event_list events;
	struct target_config targets;
	uint64_t frequency; /* of the clock, and of counters that have no period */
	uint64_t period; /* of counters; 0 samples them by frequency */
	bool kernel_stacks, user_stacks, idle;
	uint32_t split; /* enum split */
	uint32_t sleep_states; /* enum sleep_state */
	uint64_t min_sleep_ns, slower_ns;
	bool wakers;
	bool timeline;
	bool hides_kernel_stacks; /* they are taken only to tell a waker from an interrupt */
	enum kernel_unwinder_mode kernel_unwinder;
	uint64_t user_stack_bytes; /* to copy out for DWARF; 0 uses frame pointers */
	uint64_t map_bytes; /* of one table; 0 chooses */
	const char *weight_field;
	string_list split_fields; /* for titles; the request owns it */
	const char *where; /* as it was given, for titles; or NULL */
	const char *during; /* likewise. With it, `where` and `slower_ns` choose among its calls. */
	const struct warnings *warnings;
	struct line_finder *line_finder; /* for track/, which adds source lines; or NULL */
};

static inline bool any_event_has(const struct collect_config *config, unsigned int traits)
{
	VEC_FOR_EACH(event, &config->events)
		if (event->traits & traits)
			return true;
	return false;
}

static inline bool any_event_lacks(const struct collect_config *config, unsigned int traits)
{
	VEC_FOR_EACH(event, &config->events)
		if (!(event->traits & (traits | EVENT_CHOOSES)))
			return true;
	return false;
}

/* Such events come last, and are not in the profile. `index` need not be an event's. */
static inline bool event_only_chooses(const struct collect_config *config, uint32_t index)
{
	return index < config->events.count && config->events.items[index].traits & EVENT_CHOOSES;
}

/* --slower, unless that is for the calls of --during. */
static inline uint64_t events_slower_ns(const struct collect_config *config)
{
	return config->during ? 0 : config->slower_ns;
}

/* 0 unless the event is sampled by frequency. */
static inline uint64_t event_frequency(const struct collect_config *config,
				       const struct event *event)
{
	bool by_period = event->traits & EVENT_TAKES_PERIOD && config->period;

	return event->traits & EVENT_SAMPLED && !by_period ? config->frequency : 0;
}
