#include "deliver/push/server.h"

#include "deliver/push/http.h"
#include "util/caller.h"

#include <ctype.h>
#include <sys/stat.h>

#define ENDPOINT "/push.v1.PusherService/Push"
#define TENANT_HEADER "X-Scope-OrgID: "
#define TENANT_PUNCTUATION "!-_.*'()"
#define TENANT_MAX_BYTES 150

enum http_status {
	HTTP_OK = 200,
	HTTP_FIRST_REDIRECT = 300,
	HTTP_FIRST_CLIENT_ERROR = 400,
	HTTP_UNAUTHORIZED = 401,
	HTTP_FORBIDDEN = 403,
	HTTP_NOT_FOUND = 404,
	HTTP_REQUEST_TIMEOUT = 408,
	HTTP_TOO_MANY_REQUESTS = 429,
	HTTP_FIRST_SERVER_ERROR = 500,
};

struct server {
	const char *url;
	const char *auth_path;
	struct credentials credentials;
	struct http *http;
};

/* These messages leave the URL out, since it seems to hold a secret. */
static bool check_url(const char *url, struct error *err)
{
	if (strchr(url, '@'))
		return error_usage(err,
				   "the URL holds credentials, which every user can read in a "
				   "command line; use --push-auth FILE or " PUSH_AUTH_VARIABLE);
	return !strpbrk(url, "?#") ||
	       error_usage(err,
			   "the URL has a query or a fragment; give the server's address alone");
}

static bool check_tenant(const char *tenant, struct error *err)
{
	bool is_valid = strlen(tenant) <= TENANT_MAX_BYTES;

	for (const char *next = tenant; *next; next++)
		is_valid &= isalnum((unsigned char)*next) || strchr(TENANT_PUNCTUATION, *next);
	return is_valid || error_usage(err, "a tenant is up to %d letters, digits and any of %s",
				       TENANT_MAX_BYTES, TENANT_PUNCTUATION);
}

static bool load_credentials(struct server *server, const struct server_setup *setup,
			     struct error *err)
{
	if (setup->auth_path)
		return credentials_read(&server->credentials, setup->auth_path, err);
	return !setup->auth_text ||
	       credentials_parse(&server->credentials, setup->auth_text, PUSH_AUTH_VARIABLE, err);
}

/* Takes the server's address with or without a final slash, or the endpoint's own. */
static char *endpoint_of(const char *url)
{
	int length = (int)(strlen(url) - (ends_with(url, ENDPOINT) ? strlen(ENDPOINT) : 0));
	char *endpoint;

	if (length && url[length - 1] == '/')
		length--;
	return asprintf(&endpoint, "%.*s" ENDPOINT, length, url) < 0 ? NULL : endpoint;
}

static bool open_http(struct server *server, const struct server_setup *setup, struct error *err)
{
	char tenant[sizeof(TENANT_HEADER) + TENANT_MAX_BYTES];
	/* An empty Expect keeps libcurl from waiting for permission to send a large body. */
	const char *headers[] = {"Content-Type: application/proto", "Connect-Protocol-Version: 1",
				 "Expect:", setup->tenant ? tenant : NULL, NULL};
	AUTO_FREE char *endpoint = endpoint_of(setup->url);

	if (!endpoint)
		return error_no_memory(err);
	if (setup->tenant)
		snprintf(tenant, sizeof(tenant), TENANT_HEADER "%s", setup->tenant);

	struct http_setup http = {endpoint, headers, setup->ca_path, setup->timeout_ns,
				  server->credentials.kind ? setup->warnings : NULL};

	server->http = http_open(&http, err);
	return server->http;
}

static bool set_up(struct server *server, const struct server_setup *setup, struct error *err)
{
	server->url = setup->url;
	server->auth_path = setup->auth_path;
	if (!check_url(setup->url, err) || (setup->tenant && !check_tenant(setup->tenant, err)))
		return false;
	if (setup->ca_path && access(setup->ca_path, R_OK) != 0)
		return error_errno(err, "cannot read the certificates in %s", setup->ca_path);
	return load_credentials(server, setup, err) && open_http(server, setup, err);
}

struct server *server_open(const struct server_setup *setup, struct error *err)
{
	struct server *server = calloc(1, sizeof(*server));

	if (server ? set_up(server, setup, err) : error_no_memory(err))
		return server;
	server_close(server);
	return NULL;
}

void server_close(struct server *server)
{
	if (!server)
		return;
	http_close(server->http);
	explicit_bzero(&server->credentials, sizeof(server->credentials));
	free(server);
}

/* A pipe can be read only once, and a file that is being replaced leaves the old secret in use. */
static void refresh_credentials(struct server *server)
{
	struct stat status;

	if (server->auth_path && stat(server->auth_path, &status) == 0 && S_ISREG(status.st_mode))
		credentials_read(&server->credentials, server->auth_path, IGNORE_ERROR);
}

static bool is_success(long status)
{
	return status >= HTTP_OK && status < HTTP_FIRST_REDIRECT;
}

/* Pyroscope answers with an empty message. A proxy's login page has the same status. */
static bool is_receipt(const struct http_response *response)
{
	const char *text = response->text;

	if (strcasestr(response->type, "html") || *text == '<')
		return false;
	return !*text || equals(text, "{}") || strcasestr(response->type, "application/proto");
}

static enum attempt_result result_of(const struct http_response *response)
{
	long status = response->status;

	if (!status || status == HTTP_REQUEST_TIMEOUT || status == HTTP_TOO_MANY_REQUESTS ||
	    status >= HTTP_FIRST_SERVER_ERROR)
		return ATTEMPT_FAILED;
	return is_success(status) && is_receipt(response) ? ATTEMPT_ACCEPTED : ATTEMPT_REFUSED;
}

static const char *advice_for(long status)
{
	if (status == HTTP_UNAUTHORIZED || status == HTTP_FORBIDDEN)
		return " (check --push-auth and --push-tenant)";
	if (status == HTTP_NOT_FOUND)
		return " (is that Pyroscope's address?)";
	if (status >= HTTP_FIRST_REDIRECT && status < HTTP_FIRST_CLIENT_ERROR)
		return " (redirects are not followed: give --push the final address)";
	return "";
}

static void explain(const struct server *server, struct http_response *response, struct error *why)
{
	char *text = response->text;

	if (!response->status) {
		error_set(why, "cannot push to %s: %s", server->url, text);
		return;
	}
	if (is_success(response->status)) {
		error_set(why,
			  "%s answered HTTP %ld, but not as Pyroscope does (a login page? check "
			  "--push and --push-auth)",
			  server->url, response->status);
		return;
	}
	if (credentials_appear_in(&server->credentials, text))
		*text = '\0';
	text[strcspn(text, "\r\n")] = '\0';
	error_set(why, "%s answered HTTP %ld%s%s%s", server->url, response->status,
		  *text ? ": " : "", text, advice_for(response->status));
}

void server_send(void *context, const struct request_body *body,
		 const _Atomic uint64_t *deadline_ns, struct attempt *attempt)
{
	WITH_CALLER_RIGHTS;
	struct server *server = context;
	struct http_request request = {body->data, body->size, &server->credentials, deadline_ns};
	struct http_response response;

	refresh_credentials(server);
	http_post(server->http, &request, &response);
	attempt->result = result_of(&response);
	attempt->is_throttled = response.status == HTTP_TOO_MANY_REQUESTS;
	attempt->retry_after_ns = response.retry_after_ns;
	if (attempt->result != ATTEMPT_ACCEPTED)
		explain(server, &response, &attempt->why);
}
