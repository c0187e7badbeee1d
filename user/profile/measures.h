/*
 * A measure is the events of a profile whose weights add up: those in the same unit of time or
 * size, the counts of system calls, or one other event that is only counted. An allocation and a
 * context switch are not two of anything. Shares and totals are always those of one measure.
 */
#pragma once

#include "profile/amounts.h"
#include "profile/profile.h"

#define MEASURE_NAME_SIZE 160

struct measure {
	char name[MEASURE_NAME_SIZE]; /* "kmem:kmalloc", "cpu + off-cpu"; printable */
	char unit[UNIT_SIZE];
	bool is_level; /* then it is not scaled by time, and has no baseline_duration_ns */
	uint64_t total, duration_ns;
	uint64_t cpu_ns; /* the CPU time that a weight of 1 stands for, or 0 */
	uint64_t baseline_total, baseline_duration_ns, baseline_cpu_ns;
	/* Makes an amount before comparable with one after: by the totals, or by the durations. */
	double baseline_scale;
	size_t first_stack, stack_count; /* in a named profile */
};

struct measures {
	/* At least one. A few are in the order of their events, and many go largest first. */
	VEC(struct measure) list;
	uint32_t *of_event, *of_baseline_event;
};

struct measuring {
	bool by_hits, is_absolute;
};

/* `baseline` may be NULL. False means out of memory. */
bool measures_find(struct measures *measures, const struct profile *profile,
		   const struct profile *baseline, struct measuring how);
void measures_clear(struct measures *measures);

/* Whether the event is the first frame of the profile's stacks. */
bool stacks_name_event(const struct profile *profile);
/* Folded stacks name no event and no owner, and do not tell a thread from a function. */
bool has_bare_names(const struct profile *profile);
/* Whether an event of this name stands for one system call. */
bool is_syscall_event(const char *event);
/* Whether it times calls, of the system or of functions. */
bool is_call_event(const char *event);
bool events_add_up(const struct profile *profile, const struct profile_event *a,
		   const struct profile_event *b);
bool profile_has_one_measure(const struct profile *profile);

struct measure_text {
	char text[320];
};

/* "2.70 s of CPU time, 0.27 cores", or "" for anything but the clock. */
struct measure_text measure_cpu_time(const struct measure *measure);
/* "267 samples (2.70 s of CPU time, 0.27 cores)" */
struct measure_text measure_total(const struct measure *measure);
/* "the total grew by 65.8%", and how it changed per second if the durations differ. */
struct measure_text measure_change(const struct measure *measure);
/* "161 samples before, 267 after; the total grew by 65.8%" */
struct measure_text measure_comparison(const struct measure *measure);
/* For amounts: "those before are scaled from 5.00 s to 10.0 s", or why they are not. */
struct measure_text measure_scale_note(const struct measure *measure);
