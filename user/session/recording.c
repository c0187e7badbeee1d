#include "session/recording.h"

#include "profile/description.h"
#include "profile/unnamed.h"

#define PROGRESS_INTERVAL_NS NS_PER_SECOND

bool recording_open(struct recording *recording, struct error *err)
{
	const struct messages *messages = recording->files.messages = recording->messages;

	recording->files.options.only_named_files = recording->push_options.url;
	recording->line_options.lines |=
		naming_for_rows(recording->files.options.naming).show_lines;
	return window_files_open(&recording->files, err) &&
	       push_open(&recording->push_options, messages, &recording->push, err) &&
	       line_finder_open(&recording->line_options, messages->warnings,
				&recording->line_finder, err) &&
	       line_finder_check_running(recording->line_finder, err);
}

void recording_close(struct recording *recording)
{
	window_files_close(&recording->files);
	line_finder_free(recording->line_finder);
	push_free(recording->push);
	VEC_FREE(&recording->push_options.labels);
	VEC_FREE(&recording->line_options.modules);
}

/* Collects to the end of the window, with a progress line where someone is watching. */
static enum session_state collect(struct recording *recording, bool shows_progress,
				  struct error *err)
{
	uint64_t interval = recording->files.interval_ns, now = clock_ns(CLOCK_MONOTONIC);
	/* Windows end at whole intervals from the start, even if we were stopped for a while. */
	uint64_t end =
		interval ? now - (now - recording->start_ns) % interval + interval : UINT64_MAX;
	enum session_state state = SESSION_RUNNING;

	for (; state == SESSION_RUNNING && now < end; now = clock_ns(CLOCK_MONOTONIC)) {
		const struct profile *so_far = session_so_far(recording->session);

		if (shows_progress)
			warnings_add(recording->messages->progress,
				     "%.0f s, %s, %s lost; Ctrl-C ends the run",
				     (double)(now - recording->start_ns) / (double)NS_PER_SECOND,
				     amount_exact(so_far->accounts.seen, "events").text,
				     grouped(profile_lost_events(so_far)).text);
		state = session_run(recording->session,
				    shows_progress ? MIN(end, now + PROGRESS_INTERVAL_NS) : end, -1,
				    err);
	}
	return state;
}

/* Fails only if later windows could not be written either. */
static bool deliver_window(struct recording *recording, struct error *err)
{
	AUTO(profile_free) struct profile *profile = session_take(recording->session, err);
	struct window_files *files = &recording->files;

	if (!profile)
		return false;
	recording->windows++;
	/* First, since an output may wait for its reader. */
	push_submit(recording->push, profile, &files->options.naming);

	bool written = window_files_write(files, profile, err);

	profile_warn_of_gaps(profile, recording->messages->warnings);
	if (!recording->has_named_stripped_files)
		recording->has_named_stripped_files =
			unnamed_files_note(profile, recording->messages->notes);
	if (written || err->kind == ERROR_READER_LEFT) {
		profile_summarise(profile, &files->current.paths, recording->messages->notes);
		return written;
	}
	if (!files->interval_ns || err->errno_value == EPIPE)
		return false;
	recording->unwritten++;
	warnings_add(recording->messages->warnings, "%s; this window's %s events are not in it",
		     err->message, grouped(profile->accounts.seen).text);
	return true;
}

static bool run_windows(struct recording *recording, struct session *session, bool shows_progress,
			struct error *err)
{
	enum session_state state;
	struct error failure;

	recording->session = session;
	recording->start_ns = clock_ns(CLOCK_MONOTONIC);
	do {
		state = collect(recording, shows_progress, &failure);
		if (!deliver_window(recording, err))
			return false;
	} while (state == SESSION_RUNNING);
	session_suggest_children(session, recording->messages->notes);
	session_suggest_dwarf(session, recording->messages->notes);
	session_suggest_jit_flags(session, recording->messages->notes);
	if (state == SESSION_FAILED || !session_check(recording->session, &failure))
		return error_set(err, "%s; the profile holds what came before", failure.message);
	return !recording->unwritten || error_set(err, "%zu of %zu windows could not be written",
						  recording->unwritten, recording->windows);
}

bool recording_run(struct recording *recording, struct session *session, bool shows_progress,
		   struct error *err)
{
	bool succeeded = run_windows(recording, session, shows_progress, err);
	struct error failure;

	if (window_files_finish(&recording->files, &failure) ||
	    (!succeeded && failure.kind == ERROR_READER_LEFT))
		return succeeded;
	if (!succeeded && err->kind != ERROR_READER_LEFT)
		warnings_add(recording->messages->notes, "%s", failure.message);
	else
		*err = failure;
	return false;
}
