#include "resolve/dwarf/debuginfod.h"

#ifndef KPROBE_PROF_STATIC

#include "util/basics.h"
#include "util/caller.h"
#include "util/shared_library.h"

#include <elfutils/debuginfod.h>
#include <stdlib.h>

struct debuginfod {
	LIBRARY_MEMBER(debuginfod_, begin);
	LIBRARY_MEMBER(debuginfod_, end);
	LIBRARY_MEMBER(debuginfod_, find_debuginfo);
	debuginfod_client *client;
};

static bool connect_client(struct debuginfod *servers, struct error *err)
{
	WITH_CALLER_RIGHTS;
	const char *urls = getenv(DEBUGINFOD_URLS_ENV_VAR);
	const struct library_function functions[] = {
		LIBRARY_FUNCTION(servers, debuginfod_, begin),
		LIBRARY_FUNCTION(servers, debuginfod_, end),
		LIBRARY_FUNCTION(servers, debuginfod_, find_debuginfo),
	};

	if (!urls || !*urls)
		return error_usage(err, "no server is named; set " DEBUGINFOD_URLS_ENV_VAR
					" (sudo drops it, unless given --preserve-env)");
	if (!shared_library_load("libdebuginfod.so.1", "libdebuginfod1", functions,
				 ARRAY_SIZE(functions), err))
		return false;
	servers->client = servers->begin();
	return servers->client || error_no_memory(err);
}

struct debuginfod *debuginfod_open(struct error *err)
{
	struct debuginfod *servers = calloc(1, sizeof(*servers));

	if (servers ? connect_client(servers, err) : error_no_memory(err))
		return servers;
	free(servers);
	return NULL;
}

void debuginfod_close(struct debuginfod *servers)
{
	if (servers)
		servers->end(servers->client);
	free(servers);
}

int debuginfod_fetch(struct debuginfod *servers, const char *build_id)
{
	WITH_CALLER_RIGHTS;
	/* A length of 0 says that the ID is in hex. */
	int fd = servers && *build_id
			 ? servers->find_debuginfo(servers->client, (const unsigned char *)build_id,
						   0, NULL)
			 : -1;

	return MAX(fd, -1);
}

#else

#include <stddef.h>

struct debuginfod *debuginfod_open(struct error *err)
{
	error_set(err, "this static build leaves debuginfod out; use the packaged program");
	return NULL;
}

void debuginfod_close(struct debuginfod *servers)
{
	(void)servers;
}

int debuginfod_fetch(struct debuginfod *servers, const char *build_id)
{
	(void)servers, (void)build_id;
	return -1;
}

#endif
