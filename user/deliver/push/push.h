/* Sends profiles to Grafana Pyroscope. */
#pragma once

#include "profile/named.h"

struct push_options {
	const char *url; /* NULL: nothing is pushed */
	const char *auth_path;
	const char *tenant;
	const char *ca_path;
	string_list labels;
	uint64_t timeout_ns;
};

struct push;

/*
 * Checks the options, and connects to nothing. Call it before starting a command: it takes the
 * credentials out of the environment. Without --push, `*push` is NULL, which the calls below take.
 */
bool push_open(const struct push_options *options, const struct messages *messages,
	       struct push **push, struct error *err);
void push_free(struct push *push);
DEFINE_AUTO(struct push *, push_free)

/* Queues one window, and never waits for the server. One that cannot be queued is counted. */
void push_submit(struct push *push, const struct profile *profile, const struct naming *naming);
/* Gives what is queued one time-out to leave. Fails, with the counts, if any window did not. */
bool push_finish(struct push *push, struct error *err);
