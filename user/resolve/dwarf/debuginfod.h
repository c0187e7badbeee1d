/* Fetches debug files from the servers in $DEBUGINFOD_URLS. Nothing else here uses a network. */
#pragma once

#include "util/error.h"

struct debuginfod;

struct debuginfod *debuginfod_open(struct error *err);
void debuginfod_close(struct debuginfod *servers);

/* A descriptor of the file, which is yet to be verified; or -1, as always with NULL `servers`. */
int debuginfod_fetch(struct debuginfod *servers, const char *build_id);
