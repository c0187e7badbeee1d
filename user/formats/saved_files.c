#include "formats/saved_files.h"

#include "profile/profile_times.h"

#include <fcntl.h>
#include <sys/stat.h>

#define STANDARD_INPUT "-"
#define ADVICE "record with --timeline or a shorter --interval to cut finer"

struct surveyed_file {
	struct unix_span extent;
	struct profile *profile; /* if it is not to be read again */
};

const char *saved_file_name(const char *path)
{
	return equals(path, STANDARD_INPUT) ? "standard input" : path;
}

static struct profile *read_file(const char *path, const struct read_options *reading,
				 struct error *err)
{
	AUTO_CLOSE int fd = equals(path, STANDARD_INPUT) ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
							 : open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0) {
		error_errno(err, "cannot open %s", saved_file_name(path));
		return NULL;
	}

	AUTO(input_close) struct input *input = input_from_fd(fd, saved_file_name(path), err);

	return input ? profile_read(input, reading, err) : NULL;
}

static bool can_be_read_twice(const char *path)
{
	struct stat status;

	return !equals(path, STANDARD_INPUT) && !stat(path, &status) && S_ISREG(status.st_mode);
}

static bool survey_file(struct saved_files *files, size_t index, struct error *err)
{
	const char *path = files->paths[index];
	struct surveyed_file *file = &files->surveyed[index];
	bool is_kept = files->count == 1 || !can_be_read_twice(path);
	AUTO(profile_free)
	struct profile *profile = read_file(
		path, is_kept ? files->reading : &(struct read_options){.skips_stacks = true}, err);

	if (!profile)
		return false;
	if (!profile_can_be_cut(profile))
		return error_set(
			err,
			"%s does not say when its stacks occurred, so --from and --to cannot "
			"cut it; record to a .pb.gz, with --timeline or --interval",
			saved_file_name(path));
	file->extent = timeline_extent(profile);
	files->recorded.from_ns = MIN(files->recorded.from_ns,
				      MAX(profile->origin.start_unix_ns, file->extent.from_ns));
	files->recorded.until_ns = MAX(files->recorded.until_ns, file->extent.until_ns);
	file->profile = is_kept ? TAKE(profile) : NULL;
	return true;
}

bool saved_files_survey(struct saved_files *files, struct error *err)
{
	if (time_range_is_whole(files->range))
		return true;
	if (!(files->surveyed = calloc(files->count, sizeof(*files->surveyed))))
		return error_no_memory(err);
	files->recorded.from_ns = UINT64_MAX;
	for (size_t i = 0; i < files->count; i++)
		if (!survey_file(files, i, err))
			return false;
	return time_range_resolve(files->range, files->recorded, &files->wanted,
				  files->reading->warnings, err) ||
	       (files->count == 1 && err->kind != ERROR_USAGE &&
		error_prefix(err, "%s", saved_file_name(files->paths[0])));
}

bool saved_files_take(struct saved_files *files, size_t index, const char *preferred_type,
		      struct profile **profile, struct error *err)
{
	struct surveyed_file *file = files->surveyed ? &files->surveyed[index] : NULL;
	struct read_options reading = *files->reading;

	*profile = NULL;
	if (file && (file->extent.until_ns < files->wanted.from_ns ||
		     file->extent.from_ns >= files->wanted.until_ns))
		return true;
	reading.preferred_type = preferred_type;
	*profile = file && file->profile ? TAKE(file->profile)
					 : read_file(files->paths[index], &reading, err);
	return *profile && (!file || profile_cut(profile, files->wanted, &files->outcome, err));
}

static void warn_of_split(const struct saved_files *files, const struct split_windows *split,
			  const char *fate)
{
	char others[64] = "";

	if (split->count > 1)
		snprintf(others, sizeof(others), ", as with %zu more", split->count - 1);
	if (split->count)
		warnings_add(files->reading->warnings,
			     "the range cuts through the window from %s, which has no timeline and "
			     "is %s%s; " ADVICE,
			     span_describe(split->first, files->recorded.from_ns).text, fate,
			     others);
}

bool saved_files_review(const struct saved_files *files, struct error *err)
{
	const struct cut_outcome *outcome = &files->outcome;
	bool is_only_window = files->count == 1 && outcome->windows == 1;

	if (!files->surveyed)
		return true;
	if (is_only_window && (outcome->taken_whole.count || outcome->left_out.count))
		return error_set(err,
				 "%s has no timeline, so its one window, from %s, cannot be cut; "
				 "record with --timeline",
				 saved_file_name(files->paths[0]),
				 span_describe(files->recorded, files->recorded.from_ns).text);
	if (!outcome->windows_kept && outcome->left_out.count)
		return error_set(
			err,
			"the range has less than half of the window from %s, which has no "
			"timeline; widen the range, or " ADVICE,
			span_describe(outcome->left_out.first, files->recorded.from_ns).text);
	if (!outcome->windows_kept)
		return error_set(
			err, "nothing was recorded in the range: it lies between two windows, or "
			     "has less than half of a cell; widen it");
	warn_of_split(files, &outcome->taken_whole, "taken whole");
	warn_of_split(files, &outcome->left_out, "left out");
	return true;
}

void saved_files_clear(struct saved_files *files)
{
	for (size_t i = 0; files->surveyed && i < files->count; i++)
		profile_free(files->surveyed[i].profile);
	free(files->surveyed);
}
