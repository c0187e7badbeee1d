/* What can stand between this process and BPF or perf, and which of it explains a refusal. */
#pragma once

#include "util/error.h"

#include <stdint.h>

struct restrictions {
	uint64_t capabilities; /* effective, a bit each */
	bool in_user_namespace;
	bool has_seccomp_filter;
	bool is_locked_down; /* for confidentiality; integrity mode allows profiling */
	bool memlock_limits_bpf;
	long perf_event_paranoid;
};

void restrictions_read(struct restrictions *restrictions);

bool restrictions_allow(const struct restrictions *restrictions, int capability);

/* Appends the likeliest cause and its fix, if `err` is one that restrictions can cause. */
void restrictions_explain(const struct restrictions *restrictions, struct error *err);
