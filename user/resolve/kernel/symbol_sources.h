/* Decides which files a resolver reads, and reads them. */
#pragma once

#include "kprobe-resolve.h"
#include "resolve/kernel/survey.h"

/* How often to read the running kernel again when its modules change during the read. */
#define STEADY_ATTEMPTS 5

/* The request points into the rest, so this cannot be copied. */
struct symbol_sources {
	struct survey_request request;
	struct warnings warnings;
	struct path kallsyms, modules, kcore, bpf_functions, vmlinux;
};

bool symbol_sources_choose(const struct kpr_options *options, struct symbol_sources *sources,
			   struct error *err);

/* The survey needs clearing whatever the result. */
bool symbol_sources_survey(const struct symbol_sources *sources, struct survey *survey,
			   struct error *err);
