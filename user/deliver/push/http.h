/* POSTs to one URL through libcurl: TLS verified, no redirect followed, every wait bounded. */
#pragma once

#include "deliver/push/credentials.h"
#include "util/scope.h"

#include <stdint.h>

struct http_setup {
	const char *url;
	const char *const *headers; /* ends with NULL */
	const char *ca_path; /* replaces the system's authorities, unless NULL */
	uint64_t timeout_ns;
	const struct warnings *warnings; /* told of a URL that is neither encrypted nor local */
};

struct http_request {
	const void *body;
	size_t size;
	const struct credentials *credentials;
	/* The CLOCK_MONOTONIC time at which to give up. Another thread may bring it forward. */
	const _Atomic uint64_t *deadline_ns;
};

struct http_response {
	long status; /* 0 if there was no answer */
	uint64_t retry_after_ns; /* 0 unless the server says */
	char type[64]; /* Content-Type, or "" */
	char text[256]; /* the start of the body, or why there was no answer */
};

struct http;

struct http *http_open(const struct http_setup *setup, struct error *err);
void http_close(struct http *http);

void http_post(struct http *http, const struct http_request *request,
	       struct http_response *response);
