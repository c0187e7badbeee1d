/* Runs a session to its end, and delivers each of its windows to files and to a server. */
#pragma once

#include "deliver/push/push.h"
#include "deliver/window_files.h"
#include "profile/source_lines.h"
#include "session/session.h"

/* Set `messages` and the options, those in `files` included, and zero the rest. */
struct recording {
	const struct messages *messages;
	struct window_files files;
	struct line_options line_options;
	struct push_options push_options;

	struct line_finder *line_finder;
	struct push *push;
	struct session *session;
	uint64_t start_ns;
	size_t windows, unwritten;
	bool has_named_stripped_files; /* once is enough for a run of many windows */
};

/* Before the session exists: finds what is wrong with the options while no work can be lost. */
bool recording_open(struct recording *recording, struct error *err);
void recording_close(struct recording *recording);

bool recording_run(struct recording *recording, struct session *session, bool shows_progress,
		   struct error *err);
