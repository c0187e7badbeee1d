#include "deliver/push/http.h"

#ifndef KPROBE_PROF_STATIC

#include "util/basics.h"
#include "util/shared_library.h"

#include <arpa/inet.h>
#include <curl/curl.h>

#define LONGEST_RETRY_AFTER_SECONDS 3600

struct libcurl {
	LIBRARY_MEMBER(curl_, easy_init);
	LIBRARY_MEMBER(curl_, easy_cleanup);
	LIBRARY_MEMBER(curl_, easy_setopt);
	LIBRARY_MEMBER(curl_, easy_getinfo);
	LIBRARY_MEMBER(curl_, easy_perform);
	LIBRARY_MEMBER(curl_, easy_strerror);
	LIBRARY_MEMBER(curl_, slist_append);
	LIBRARY_MEMBER(curl_, slist_free_all);
	LIBRARY_MEMBER(curl_, url);
	LIBRARY_MEMBER(curl_, url_cleanup);
	LIBRARY_MEMBER(curl_, url_set);
	LIBRARY_MEMBER(curl_, url_get);
	LIBRARY_MEMBER(curl_, free);
};

struct http {
	struct libcurl curl;
	CURL *handle;
	CURLU *url;
	struct curl_slist *headers;
	char failure[CURL_ERROR_SIZE];
};

#define SET(http, option, value) \
	((http)->curl.easy_setopt((http)->handle, option, value) == CURLE_OK)

static bool load_libcurl(struct libcurl *curl, struct error *err)
{
	const struct library_function functions[] = {
		LIBRARY_FUNCTION(curl, curl_, easy_init),
		LIBRARY_FUNCTION(curl, curl_, easy_cleanup),
		LIBRARY_FUNCTION(curl, curl_, easy_setopt),
		LIBRARY_FUNCTION(curl, curl_, easy_getinfo),
		LIBRARY_FUNCTION(curl, curl_, easy_perform),
		LIBRARY_FUNCTION(curl, curl_, easy_strerror),
		LIBRARY_FUNCTION(curl, curl_, slist_append),
		LIBRARY_FUNCTION(curl, curl_, slist_free_all),
		LIBRARY_FUNCTION(curl, curl_, url),
		LIBRARY_FUNCTION(curl, curl_, url_cleanup),
		LIBRARY_FUNCTION(curl, curl_, url_set),
		LIBRARY_FUNCTION(curl, curl_, url_get),
		LIBRARY_FUNCTION(curl, curl_, free),
	};

	return shared_library_load("libcurl.so.4", "libcurl4", functions, ARRAY_SIZE(functions),
				   err);
}

static bool is_loopback(const char *host)
{
	struct in_addr address;

	if (inet_pton(AF_INET, host, &address) == 1)
		return ntohl(address.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
	return equals(host, "localhost") || equals(host, "[::1]");
}

/* The message leaves the URL out: a malformed one may hold a secret. */
static bool set_url(struct http *http, const struct http_setup *setup, struct error *err)
{
	const char *url = setup->url;
	bool is_plain = starts_with(url, "http://");
	char *host;

	if ((!is_plain && !starts_with(url, "https://")) ||
	    http->curl.url_set(http->url, CURLUPART_URL, url, 0) != CURLUE_OK ||
	    http->curl.url_get(http->url, CURLUPART_HOST, &host, 0) != CURLUE_OK)
		return error_usage(err, "the URL is not of the form http[s]://HOST[:PORT][/PATH]");
	if (is_plain && !is_loopback(host))
		warnings_add(setup->warnings,
			     "what is pushed to %s crosses the network unencrypted, credentials "
			     "included; use https://",
			     host);
	http->curl.free(host);
	return SET(http, CURLOPT_CURLU, http->url) || error_no_memory(err);
}

static bool set_headers(struct http *http, const char *const *headers)
{
	for (; *headers; headers++) {
		struct curl_slist *longer = http->curl.slist_append(http->headers, *headers);

		if (!longer)
			return false;
		http->headers = longer;
	}
	return SET(http, CURLOPT_HTTPHEADER, http->headers) &&
	       SET(http, CURLOPT_USERAGENT, "kprobe-prof/" KPROBE_PROF_VERSION);
}

static bool set_trust(struct http *http, const char *ca_path)
{
	if (ca_path) {
		/* Fails only with a TLS library that has no folder of authorities to turn off. */
		(void)SET(http, CURLOPT_CAPATH, (char *)NULL);
		if (!SET(http, CURLOPT_CAINFO, ca_path))
			return false;
	}
	return SET(http, CURLOPT_SSL_VERIFYPEER, 1L) && SET(http, CURLOPT_SSL_VERIFYHOST, 2L) &&
	       SET(http, CURLOPT_SSLVERSION, (long)CURL_SSLVERSION_TLSv1_2) &&
	       SET(http, CURLOPT_FOLLOWLOCATION, 0L);
}

/* libcurl calls this at least once a second. */
static int is_past_deadline(void *context, curl_off_t to_receive, curl_off_t received,
			    curl_off_t to_send, curl_off_t sent)
{
	const struct http_request *request = context;

	(void)to_receive, (void)received, (void)to_send, (void)sent;
	return clock_ns(CLOCK_MONOTONIC) >= *request->deadline_ns;
}

static bool set_time_limits(struct http *http, uint64_t timeout_ns)
{
#if CURL_AT_LEAST_VERSION(7, 87, 0)
	/* Otherwise a time-out waits for a name lookup that hangs. An older library refuses it. */
	(void)SET(http, CURLOPT_QUICK_EXIT, 1L);
#endif
	return SET(http, CURLOPT_TIMEOUT_MS, (long)MIN(howmany(timeout_ns, NS_PER_MS), INT_MAX)) &&
	       SET(http, CURLOPT_XFERINFOFUNCTION, is_past_deadline) &&
	       SET(http, CURLOPT_NOPROGRESS, 0L) && SET(http, CURLOPT_NOSIGNAL, 1L);
}

static size_t keep_start_of_body(const char *data, size_t size, size_t count, void *context)
{
	struct http_response *response = context;
	size_t used = strlen(response->text);

	strncat(response->text, data, MIN(size * count, sizeof(response->text) - 1 - used));
	return size * count;
}

static bool set_up(struct http *http, const struct http_setup *setup, struct error *err)
{
	if (!load_libcurl(&http->curl, err))
		return false;
	http->handle = http->curl.easy_init();
	http->url = http->curl.url();
	if (!http->handle || !http->url)
		return error_set(err, "libcurl did not start");
	if (!set_headers(http, setup->headers) || !set_trust(http, setup->ca_path) ||
	    !set_time_limits(http, setup->timeout_ns) ||
	    !SET(http, CURLOPT_WRITEFUNCTION, keep_start_of_body) ||
	    !SET(http, CURLOPT_ERRORBUFFER, http->failure))
		return error_set(err, "this libcurl lacks a setting that is needed, such as TLS");
	return set_url(http, setup, err);
}

struct http *http_open(const struct http_setup *setup, struct error *err)
{
	struct http *http = calloc(1, sizeof(*http));

	if (http ? set_up(http, setup, err) : error_no_memory(err))
		return http;
	http_close(http);
	return NULL;
}

void http_close(struct http *http)
{
	if (!http)
		return;
	if (http->handle)
		http->curl.easy_cleanup(http->handle);
	if (http->url)
		http->curl.url_cleanup(http->url);
	if (http->headers)
		http->curl.slist_free_all(http->headers);
	free(http);
}

static bool set_credentials(struct http *http, const struct credentials *credentials)
{
	bool is_basic = credentials->kind == CREDENTIALS_BASIC;
	bool is_bearer = credentials->kind == CREDENTIALS_BEARER;

	return SET(http, CURLOPT_HTTPAUTH, is_bearer ? CURLAUTH_BEARER : CURLAUTH_BASIC) &&
	       SET(http, CURLOPT_USERPWD, is_basic ? credentials->text : NULL) &&
	       SET(http, CURLOPT_XOAUTH2_BEARER, is_bearer ? credentials->text : NULL);
}

static CURLcode perform(struct http *http, const struct http_request *request,
			struct http_response *response)
{
	if (!set_credentials(http, request->credentials) ||
	    !SET(http, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->size) ||
	    !SET(http, CURLOPT_POSTFIELDS, request->body) ||
	    !SET(http, CURLOPT_XFERINFODATA, request) || !SET(http, CURLOPT_WRITEDATA, response))
		return CURLE_OUT_OF_MEMORY;
	return http->curl.easy_perform(http->handle);
}

void http_post(struct http *http, const struct http_request *request,
	       struct http_response *response)
{
	curl_off_t seconds = 0;
	char *type = NULL;

	*response = (struct http_response){0};
	http->failure[0] = '\0';

	CURLcode result = perform(http, request, response);

	if (result == CURLE_ABORTED_BY_CALLBACK) {
		snprintf(response->text, sizeof(response->text), "timed out");
	} else if (result != CURLE_OK) {
		snprintf(response->text, sizeof(response->text), "%s",
			 *http->failure ? http->failure : http->curl.easy_strerror(result));
	} else {
		http->curl.easy_getinfo(http->handle, CURLINFO_RESPONSE_CODE, &response->status);
		http->curl.easy_getinfo(http->handle, CURLINFO_RETRY_AFTER, &seconds);
		http->curl.easy_getinfo(http->handle, CURLINFO_CONTENT_TYPE, &type);
		snprintf(response->type, sizeof(response->type), "%s", type ? type : "");
		response->retry_after_ns =
			(uint64_t)MIN(MAX(seconds, 0), LONGEST_RETRY_AFTER_SECONDS) * NS_PER_SECOND;
	}
}

#else

struct http *http_open(const struct http_setup *setup, struct error *err)
{
	(void)setup;
	error_set(err, "this static build leaves pushing out; use the packaged program");
	return NULL;
}

/* Without libcurl no client can be opened, so these are never called. */
void http_close(struct http *http)
{
	(void)http;
}

void http_post(struct http *http, const struct http_request *request,
	       struct http_response *response)
{
	(void)http, (void)request, (void)response;
}

#endif
