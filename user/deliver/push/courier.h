/* Delivers windows from a thread of its own, so that a slow or dead server holds nothing up. */
#pragma once

#include "util/basics.h"
#include "util/error.h"
#include "util/vec.h"

/* Past either, the oldest window is dropped. The newest always stays. */
#define COURIER_MAX_WINDOWS 64
#define COURIER_MAX_BYTES (32 * MIB)
/* A request is given up once it has failed this often with others accepted in between. */
#define COURIER_MAX_LONE_FAILURES 5

struct request_body {
	void *data;
	size_t size;
};

/* The requests that carry one window. */
typedef VEC(struct request_body) request_bodies;

void request_bodies_clear(request_bodies *bodies);

enum attempt_result {
	ATTEMPT_ACCEPTED,
	ATTEMPT_REFUSED, /* for good */
	ATTEMPT_FAILED, /* for now */
};

struct attempt {
	enum attempt_result result;
	bool is_throttled; /* it failed for coming too soon, not for what it holds */
	uint64_t retry_after_ns;
	struct error why;
};

struct courier_setup {
	/* Runs on the courier's thread, and gives up once CLOCK_MONOTONIC passes the deadline. */
	void (*send)(void *context, const struct request_body *body,
		     const _Atomic uint64_t *deadline_ns, struct attempt *attempt);
	void *context;
	const struct warnings *warnings; /* used from both threads */
};

/* Every window that was submitted is in one of these. */
struct courier_counts {
	uint64_t delivered;
	uint64_t refused; /* in whole or in part */
	uint64_t dropped; /* from a full queue */
	uint64_t unsent; /* when time ran out */
};

struct courier;

struct courier *courier_new(const struct courier_setup *setup, struct error *err);
void courier_free(struct courier *courier);

/* Takes over the bodies, one at least, unless it fails. The thread starts with the first call. */
bool courier_submit(struct courier *courier, request_bodies *bodies, struct error *err);
/* Stops the thread once the queue is empty or `patience_ns` have passed. */
struct courier_counts courier_finish(struct courier *courier, uint64_t patience_ns);
