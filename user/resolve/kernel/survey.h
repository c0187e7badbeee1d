/* Reads a kernel's sources at one moment, and joins them into segments. */
#pragma once

#include "resolve/kernel/code_segment.h"
#include "resolve/kernel/markers.h"
#include "resolve/kernel/modules.h"
#include "resolve/kernel/sysroot.h"

/* A NULL path is a source that is not read. */
struct survey_request {
	const char *kallsyms, *modules, *kcore, *bpf_functions;
	const char *root; /* for sys/ and proc/version; "" is the running kernel */
	bool is_live; /* asks for BPF program info, and guards against modules that change */
	const struct function_sizer *sizer;
	const struct warnings *warnings;

	const char *vmlinux;
	bool vmlinux_is_optional; /* one that does not fit is only warned of */
	struct anchor anchor; /* overrides the one in kallsyms */

	/* To skip the core in a later survey: the first survey's `core_lines`. */
	size_t known_core_lines;
};

/* All zeroes is an empty one. */
struct survey {
	code_segments segments;
	struct markers markers;
	struct kernel_identity kernel;
	module_listing modules;
	size_t core_lines;
	bool has_vmlinux; /* the core's symbols are that file's */
	uint64_t vmlinux_slide;

	/* Live only. CLOCK_MONOTONIC times around the reading of all but the core. */
	uint64_t began_ns, ended_ns;
	bool modules_changed; /* their lines cannot be trusted, so they have no segments */
};

/* The survey needs clearing whatever the result. */
bool survey_read(const struct survey_request *request, struct survey *survey, struct error *err);
void survey_clear(struct survey *survey);
