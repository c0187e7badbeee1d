#include "deliver/push/push.h"

#include "deliver/push/requests.h"
#include "deliver/push/server.h"
#include "util/caller.h"

#include <inttypes.h>

#define DEFAULT_TIMEOUT_NS (10 * NS_PER_SECOND)

struct push {
	const char *url;
	const struct messages *messages;
	uint64_t timeout_ns;
	label_list labels;
	struct server *server;
	struct courier *courier;
	uint64_t never_queued;
};

static bool open_server(struct push *push, const struct push_options *options, struct error *err)
{
	const char *auth_text = getenv(PUSH_AUTH_VARIABLE);
	struct server_setup setup = {
		.url = options->url,
		.tenant = options->tenant,
		.ca_path = options->ca_path,
		.auth_path = options->auth_path,
		.auth_text = auth_text && *auth_text ? auth_text : NULL,
		.timeout_ns = push->timeout_ns,
		.warnings = push->messages->warnings,
	};

	push->server = server_open(&setup, err);
	/* A profiled command must not inherit the secret. */
	unsetenv(PUSH_AUTH_VARIABLE);
	return push->server || error_prefix(err, "--push");
}

bool push_open(const struct push_options *options, const struct messages *messages,
	       struct push **push, struct error *err)
{
	WITH_CALLER_RIGHTS;
	*push = NULL;
	if (!options->url)
		return !(options->auth_path || options->tenant || options->ca_path ||
			 options->labels.count || options->timeout_ns) ||
		       error_usage(err, "the --push-... options need --push URL");

	AUTO(push_free) struct push *opened = calloc(1, sizeof(*opened));

	if (!opened)
		return error_no_memory(err);
	opened->messages = messages;
	opened->url = options->url;
	opened->timeout_ns = options->timeout_ns ? options->timeout_ns : DEFAULT_TIMEOUT_NS;
	if (!labels_parse(&opened->labels, &options->labels, err))
		return error_prefix(err, "--push-label");
	if (!open_server(opened, options, err))
		return false;
	opened->courier = courier_new(
		&(struct courier_setup){server_send, opened->server, messages->warnings}, err);
	if (!opened->courier)
		return false;
	*push = TAKE(opened);
	return true;
}

void push_free(struct push *push)
{
	if (!push)
		return;
	courier_free(push->courier);
	server_close(push->server);
	labels_clear(&push->labels);
	free(push);
}

void push_submit(struct push *push, const struct profile *profile, const struct naming *naming)
{
	request_bodies bodies = {0};
	struct error err;

	if (!push)
		return;
	/* A window without a stack makes no request. */
	if (!requests_encode(profile, naming, &push->labels, &bodies, &err) ||
	    (bodies.count && !courier_submit(push->courier, &bodies, &err))) {
		warnings_add(push->messages->warnings, "%s; this profile is not pushed",
			     err.message);
		push->never_queued++;
	}
	request_bodies_clear(&bodies);
}

bool push_finish(struct push *push, struct error *err)
{
	if (!push)
		return true;

	struct courier_counts counts = courier_finish(push->courier, push->timeout_ns);
	uint64_t dropped = counts.dropped + push->never_queued;
	uint64_t lost = counts.refused + dropped + counts.unsent;

	if (lost)
		return error_set(err,
				 "%" PRIu64 " of %" PRIu64 " profiles did not reach %s: %" PRIu64
				 " refused, %" PRIu64 " dropped for want of room, %" PRIu64
				 " unsent at exit",
				 lost, lost + counts.delivered, push->url, counts.refused, dropped,
				 counts.unsent);
	warnings_add(push->messages->notes, "pushed %" PRIu64 " profile%s to %s", counts.delivered,
		     counts.delivered == 1 ? "" : "s", push->url);
	return true;
}
