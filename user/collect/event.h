/* An event is one thing that a run counts. Its kind, from user/events/, says how. */
#pragma once

#include "collect/diagnosis/diagnosis.h"
#include "shared/field_program.h"
#include "shared/field_values.h"
#include "util/vec.h"

#include <stdint.h>

struct attachments;
struct event_listing;
struct event_search;
struct nearest;

/* What the rest of the program may ask about an event, in place of asking for its kind. */
enum event_traits {
	EVENT_SAMPLED = 1, /* a perf event interrupts the thread; the others are probes */
	EVENT_CLOCK = 2, /* each sample stands for one period of --frequency */
	EVENT_TAKES_PERIOD = 4,
	EVENT_FREQUENT = 8, /* too frequent to take every occurrence by default */
	EVENT_TIMED = 16, /* BPF weighs it in nanoseconds */
	EVENT_HAS_FIELDS = 32, /* for --where, --weight and --split FIELD */
	EVENT_SLEEPS = 64, /* for --state, --min-block and --wakers */
	EVENT_TAKES_SLOWER = 128,
	EVENT_CALLS = 0x1000, /* its hits are calls, from entry to return */
	EVENT_CHOOSES = 0x2000, /* its calls are followed, but take no stack and are no hits */
	EVENT_LEVEL = 0x8000, /* a profile has its hits that are still outstanding, and no others */
};

/* What one field of --split was in a sample. The field's type says which member counts. */
struct split_value {
	enum split_code missing; /* why there is no value; or 0 */
	uint64_t number;
	const char *text;
};

/* --where, --weight and --split FIELD, as events/event_fields.h compiles them for one event. */
struct event_fields {
	struct field_program program;
	size_t split_count;
	void (*name_leaf)(struct event_fields *fields, size_t index, struct split_value value,
			  char *text, size_t size);
};

struct event {
	const struct event_kind *kind;
	char *name; /* "cpu", "page-faults", "sched:sched_switch", "kprobe:vfs_*" */
	uint32_t index; /* in the run's list, and so in BPF's samples */
	unsigned int traits;
	void *details; /* the kind's own */
	struct event_fields *fields; /* NULL if the run reads none of them */
};

typedef VEC(struct event) event_list;
typedef bool event_step(struct attachments *attachments, const struct event *event,
			struct error *err);

/* Only `syntax` and `unit` are required. */
struct event_kind {
	const char *syntax; /* as --help shows it */
	const char *listed_as, *help; /* its line in `list`; the name defaults to `syntax` */
	const char *unit;
	unsigned int traits;
	diagnosis_trial *is_available;
	const char *needs_linux; /* if more than any profile does; it only explains a failure */
	const struct feature_check *checks; /* its lines in `check`, up to a NULL subject */
	unsigned int check_place; /* from 1, among the kinds; those with none come last */

	/* By default a kind claims its syntax, or any spec with the same text up to the colon. */
	bool (*claims)(const char *spec);
	/* Adds the events that a spec stands for. By default that is one, with no details. */
	bool (*find)(struct event_search *search, const char *spec);
	void (*free_details)(void *details); /* free() by default */
	void (*suggest)(struct nearest *nearest); /* offers its names for a misspelt one */
	void (*list)(struct event_listing *listing); /* in place of `help`, for many lines */
	/* Answers `list PREFIX:GLOB` alone, where there are too many names to list unasked. */
	bool (*list_claimed)(struct event_listing *listing, struct error *err);

	event_step *prepare; /* before the load: switches its programs on, and sets them up */
	event_step *attach;
	/* For each CPU, and again when one returns from being offline. */
	bool (*attach_cpu)(struct attachments *attachments, const struct event *event, int cpu,
			   struct error *err);
	event_step *start; /* just after counting begins */
	event_step *watch; /* whenever the run wakes, at least each second; an error is a warning */
	event_step *flush; /* before each profile is taken; an error is only a warning */
	event_step *finish; /* after the last; an error is only a warning */

	/* The last frame of a sample to which its BPF program gave a leaf. */
	void (*name_leaf)(const struct event *event, uint64_t leaf, char *text, size_t size);
};
