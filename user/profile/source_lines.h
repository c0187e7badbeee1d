/*
 * Gives a finished profile's locations their files, lines and inlined frames. Locations that have
 * lines already are left alone.
 */
#pragma once

#include "profile/debug_files.h"
#include "resolve/dwarf/bpf_lines.h"

struct line_options {
	bool lines;
	const char *vmlinux;
	string_list modules;
	bool debuginfod;
};

/* Keeps debug files open from one profile to the next. */
struct line_finder {
	struct debug_files files;
	struct bpf_lines bpf; /* track/ adds each BPF program while it is loaded */
};

/* Where `options` ask for no lines, `*finder` is NULL, which the other functions accept. */
bool line_finder_open(const struct line_options *options, const struct warnings *warnings,
		      struct line_finder **finder, struct error *err);
void line_finder_free(struct line_finder *finder);
DEFINE_AUTO(struct line_finder *, line_finder_free)

/* Before a recording: refuses a --vmlinux that is not the running kernel's. */
bool line_finder_check_running(const struct line_finder *finder, struct error *err);

/* For a window that has just ended. It is worth keeping without lines, so a failure only warns. */
void line_finder_add_to_window(struct line_finder *finder, struct profile *profile,
			       const mapped_binaries *binaries);
/* `name` stands for the profile in messages. */
bool line_finder_add_to_saved(struct line_finder *finder, struct profile *profile, const char *name,
			      struct error *err);
