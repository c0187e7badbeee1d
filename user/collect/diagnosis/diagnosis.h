/* Finds out, by trying, what works on this machine, and what would make the rest work. */
#pragma once

#include "util/error.h"

#include <stdint.h>

/* On failure, the error gives the cause and the fix. */
typedef bool diagnosis_trial(struct error *err);

/* A line of `kprobe-prof check`: tried by a function, or by a short run with these options. */
struct feature_check {
	const char *subject;
	diagnosis_trial *trial;
	const char *options;
	bool needs_prerequisites;
	const char *needs_linux; /* if more than its kind of event does */
};

/* What every profile needs: both of the next two. */
diagnosis_trial diagnosis_can_profile;
diagnosis_trial diagnosis_try_bpf, diagnosis_try_perf_events;

diagnosis_trial diagnosis_try_addresses, diagnosis_try_btf, diagnosis_try_listing_programs,
	diagnosis_try_reading_processes;

/* Adds the likely cause and the fix to a refusal (EPERM, EACCES) by the kernel. Always false. */
bool diagnosis_explain(struct error *err);

/* What can stand between this process and BPF or perf. */
struct restrictions {
	uint64_t capabilities; /* effective, a bit each */
	bool in_user_namespace;
	bool has_seccomp_filter;
	bool is_locked_down; /* for confidentiality; integrity mode allows profiling */
	bool memlock_limits_bpf;
	long perf_event_paranoid;
};

/* Appends the likeliest cause and its fix, if `err` is one that restrictions can cause. */
void restrictions_explain(const struct restrictions *restrictions, struct error *err);
