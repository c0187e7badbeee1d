/* Gives a finished profile's locations their files, lines and inlined frames. */
#pragma once

#include "profile/debug_files.h"
#include "resolve/dwarf/bpf_lines.h"

struct line_sources {
	struct debug_files *files;
	/* Only while recording, and otherwise NULL. */
	const struct live_files *live;
	const struct bpf_lines *bpf;
};

/* Leaves alone the locations that have lines already, and those that nothing is known about. */
bool profile_add_source_lines(struct profile *profile, const struct line_sources *sources,
			      struct error *err);
