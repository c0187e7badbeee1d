/* perf's software, hardware and cache events, by perf's names. */
#pragma once

#include "util/error.h"

#include <stddef.h>
#include <stdint.h>

struct counter {
	char name[32];
	const char *alias; /* or NULL */
	uint32_t type;
	uint64_t config;
};

/* Each in turn, from 0. False past the last. */
bool counter_at(size_t index, struct counter *counter);
/* By name or alias, in any case. */
bool counter_find(const char *name, struct counter *counter);

/* Whether this machine can sample it; the error says what to do if not. */
bool counter_try(const struct counter *counter, struct error *err);
