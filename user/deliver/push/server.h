/* A Pyroscope server, as its Connect API presents it. */
#pragma once

#include "deliver/push/courier.h"

#define PUSH_AUTH_VARIABLE "KPROBE_PROF_PUSH_AUTH"

/* All but the URL and the time-out may be NULL. The strings must outlive the server. */
struct server_setup {
	const char *url;
	const char *tenant;
	const char *ca_path;
	const char *auth_path; /* read again for each request, so that a token can be replaced */
	const char *auth_text; /* used without a path, and copied */
	uint64_t timeout_ns;
	const struct warnings *warnings;
};

struct server;

/* Checks the setup, and connects to nothing. */
struct server *server_open(const struct server_setup *setup, struct error *err);
void server_close(struct server *server);

/* A courier's `send`, whose context is the server. */
void server_send(void *context, const struct request_body *body,
		 const _Atomic uint64_t *deadline_ns, struct attempt *attempt);
