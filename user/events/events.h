/* Turns -e, --where and --weight into the events to attach to. */
#pragma once

#include "field_program.h"
#include "util/error.h"
#include "util/vec.h"

#include <stdint.h>

enum event_kind {
	EVENT_CPU,
	EVENT_OFF_CPU,
	EVENT_COUNTER, /* one of perf's software or hardware events */
	EVENT_TRACEPOINT,
	EVENT_KPROBE,
};

/* Each tracepoint that a glob matches is an event. A kprobe glob is one event. */
struct event {
	enum event_kind kind;
	char *name; /* "cpu", "page-faults", "sched:sched_switch", "kprobe:vfs_*" */

	/* EVENT_COUNTER */
	uint32_t perf_type;
	uint64_t perf_config;

	/* EVENT_TRACEPOINT */
	uint32_t tracepoint_id; /* for perf_event_open(); 0 where there is no tracefs */
	const char *raw_name; /* within `name`; NULL if it is known not to be a raw tracepoint */
	bool reads_fields;
	struct field_program fields;

	/* EVENT_KPROBE */
	struct kprobe_targets *kprobes;
};

struct event_request {
	string_list specs; /* none means "cpu" */
	const char *where;
	const char *weight;
};

typedef VEC(struct event) event_list;

/* An event that is named twice is listed once. */
bool events_find(const struct event_request *request, const struct warnings *warnings,
		 event_list *events, struct error *err);
void events_clear(event_list *events);

/* For a kernel without BTF, whose raw tracepoint arguments cannot be read. */
bool events_find_field(const char *tracepoint, const char *field, uint32_t *tracepoint_id,
		       uint32_t *offset, struct error *err);

/* Warns of the strings that --where could not read, given the map `field_programs`. */
void events_warn_of_unreadable(const event_list *events, int field_programs_fd,
			       const struct warnings *warnings);
