#include "deliver/window_files.h"

#include "profile/merge.h"
#include "util/basics.h"
#include "util/caller.h"

#include <sys/stat.h>

#define SHORTEST_INTERVAL_NS (100 * NS_PER_MS)
#define PIPE_PATIENCE_NS (10 * NS_PER_SECOND)

static bool is_stream(const char *path)
{
	struct stat status;

	return equals(path, "-") || equals(path, "/dev/stdout") ||
	       (!stat(path, &status) && !S_ISREG(status.st_mode));
}

static bool add_rotation(struct window_files *files, const char *pattern, struct error *err)
{
	if (!VEC_RESERVE(&files->rotations, files->rotations.count + 1))
		return error_no_memory(err);
	return rotation_open(&files->rotations.items[files->rotations.count++], pattern,
			     files->keep, err);
}

static bool open_rotations(struct window_files *files, struct error *err)
{
	const char *stats = files->options.stats_path;

	if (files->interval_ns < SHORTEST_INTERVAL_NS)
		return error_usage(err, "--interval must be at least 100ms");
	VEC_FOR_EACH(pattern, &files->options.paths) {
		if (!rotation_has_fields(*pattern) && !is_stream(*pattern))
			return error_usage(err,
					   "each window would overwrite %s; put the time in "
					   "its name, as in cpu-%%Y%%m%%d-%%H%%M%%S.pb.gz",
					   *pattern);
		if (!add_rotation(files, *pattern, err))
			return false;
	}
	if (stats && !rotation_has_fields(stats) && !is_stream(stats))
		return (files->totals = profile_new(err));
	return !stats || add_rotation(files, stats, err);
}

static bool choose_names(struct window_files *files, uint64_t start_unix_ns, struct error *err)
{
	const string_list *patterns = &files->options.paths;
	const struct rotation *named = files->rotations.items;

	VEC_FOR_EACH(rotation, &files->rotations)
		if (!rotation_name(rotation, (time_t)(start_unix_ns / NS_PER_SECOND), err))
			return false;
	string_list paths = files->current.paths;

	files->current = files->options;
	files->current.paths = paths;
	files->current.paths.count = 0;
	for (size_t i = 0; i < patterns->count; i++)
		if (!VEC_PUSH(&files->current.paths, named ? named[i].path : patterns->items[i]))
			return error_no_memory(err);
	if (named && files->rotations.count > patterns->count)
		files->current.stats_path = named[patterns->count].path;
	return true;
}

static bool make_room(void *context, const struct error *failure)
{
	struct window_files *files = context;
	struct error err;

	if (!files->keep || (failure->errno_value != ENOSPC && failure->errno_value != EDQUOT))
		return false;
	VEC_FOR_EACH(rotation, &files->rotations)
		if (!rotation_prune_early(rotation, &err))
			warnings_add(files->messages->warnings, "%s", err.message);
	return true;
}

bool window_files_open(struct window_files *files, struct error *err)
{
	WITH_CALLER_RIGHTS;
	if (files->keep && !(files->interval_ns && files->options.paths.count))
		return error_usage(err, "--keep needs --interval and -o");
	VEC_FOR_EACH(path, &files->options.paths)
		if (!files->interval_ns && rotation_has_fields(*path))
			warnings_add(files->messages->warnings,
				     "%s is taken as it stands; time fields need --interval",
				     *path);
	return (!files->interval_ns || open_rotations(files, err)) &&
	       choose_names(files, clock_ns(CLOCK_REALTIME), err) &&
	       (outputs_check(&files->current, err) ||
		(make_room(files, err) && outputs_check(&files->current, err)));
}

void window_files_close(struct window_files *files)
{
	VEC_FOR_EACH(rotation, &files->rotations)
		rotation_close(rotation);
	VEC_FREE(&files->rotations);
	VEC_FREE(&files->pipes);
	VEC_FREE(&files->current.paths);
	VEC_FREE(&files->options.paths);
	profile_free(files->totals);
}

static bool add_to_totals(struct profile *totals, const struct profile *profile, struct error *err)
{
	AUTO_FREE bool *no_samples = calloc(profile_sample_count(profile) + 1, sizeof(bool));

	timeline_forget(&totals->timeline);
	return no_samples ? profile_merge(totals, profile, no_samples, err) : error_no_memory(err);
}

static void prune(struct window_files *files)
{
	struct error err;

	VEC_FOR_EACH(rotation, &files->rotations)
		if (!rotation_prune(rotation, &err))
			warnings_add(files->messages->warnings, "%s", err.message);
}

/* A lone output may as well wait for its reader: what is counted meanwhile joins the next window.
 */
static bool must_not_wait(const struct window_files *files)
{
	const struct output_options *options = &files->options;

	return files->interval_ns &&
	       (options->paths.count > 1 || options->only_named_files || options->stats_path);
}

bool window_files_write(struct window_files *files, const struct profile *profile,
			struct error *err)
{
	WITH_CALLER_RIGHTS;
	if (!choose_names(files, profile->origin.start_unix_ns, err))
		return false;

	/* The profile is still written if the totals cannot be. */
	bool added = !files->totals || add_to_totals(files->totals, profile, err);
	struct delivery delivery = {profile, .totals = files->totals,
				    .pipes = must_not_wait(files) ? &files->pipes : NULL,
				    .make_room = make_room, .context = files};
	bool written = outputs_write(&files->current, delivery, files->messages, err);

	prune(files);
	return added && written;
}

bool window_files_finish(struct window_files *files, struct error *err)
{
	bool finished = true;

	for (struct error failure; files->pipes.count;) {
		if (pipes_finish_one(&files->pipes, PIPE_PATIENCE_NS, &failure))
			continue;
		if (!finished && err->kind != ERROR_READER_LEFT)
			warnings_add(files->messages->notes, "%s", err->message);
		*err = failure;
		finished = false;
	}
	return finished;
}
