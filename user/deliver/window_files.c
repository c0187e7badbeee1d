#include "deliver/window_files.h"

#include "profile/merge.h"
#include "util/basics.h"

#include <sys/stat.h>

#define SHORTEST_INTERVAL_NS (100 * NS_PER_MS)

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

bool window_files_open(struct window_files *files, struct error *err)
{
	if (files->keep && !(files->interval_ns && files->options.paths.count))
		return error_usage(err, "--keep needs --interval and -o");
	VEC_FOR_EACH(path, &files->options.paths)
		if (!files->interval_ns && rotation_has_fields(*path))
			warnings_add(files->messages->warnings,
				     "%s is taken as it stands; time fields need --interval",
				     *path);
	return (!files->interval_ns || open_rotations(files, err)) &&
	       choose_names(files, clock_ns(CLOCK_REALTIME), err) &&
	       outputs_check(&files->current, err);
}

void window_files_close(struct window_files *files)
{
	VEC_FOR_EACH(rotation, &files->rotations)
		rotation_close(rotation);
	VEC_FREE(&files->rotations);
	VEC_FREE(&files->current.paths);
	VEC_FREE(&files->options.paths);
	profile_free(files->totals);
}

static bool add_to_totals(struct profile *totals, const struct profile *profile, struct error *err)
{
	AUTO_FREE bool *no_samples = calloc(profile_sample_count(profile) + 1, sizeof(bool));

	return no_samples ? profile_merge(totals, profile, no_samples, err) : error_no_memory(err);
}

static void prune(struct window_files *files)
{
	struct error err;

	VEC_FOR_EACH(rotation, &files->rotations)
		if (!rotation_prune(rotation, &err))
			warnings_add(files->messages->warnings, "%s", err.message);
}

bool window_files_write(struct window_files *files, const struct profile *profile,
			struct error *err)
{
	if (!choose_names(files, profile->origin.start_unix_ns, err))
		return false;

	/* The profile is still written if the totals cannot be. */
	bool added = !files->totals || add_to_totals(files->totals, profile, err);
	bool written =
		outputs_write(&files->current, (struct delivery){profile, .totals = files->totals},
			      files->messages, err);

	prune(files);
	return added && written;
}
