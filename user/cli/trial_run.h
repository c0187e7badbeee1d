/* Finds out whether a command line works here, by profiling with it for a moment. */
#pragma once

#include "util/error.h"

/* `options` are separated by spaces. The error is the one that the user would have seen. */
bool trial_run(const char *options, struct error *err);
