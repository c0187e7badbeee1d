#include "cli/inputs.h"

#include "cli/diagnostics.h"
#include "output/reader.h"
#include "profile/merge.h"

#include <fcntl.h>

#define STANDARD_INPUT "-"

static bool option_pattern(void *field, const char *value, struct error *err)
{
	return option_text(&value, value, err) && pattern_list_add(field, value, err);
}

#define FIELD(name) offsetof(struct input_options, name)

const struct option_spec input_option_specs[] = {
	{"event", 'e', "NAME", option_text, FIELD(event),
	 "take only this event, or this sample type of another program's pprof file"},
	{"focus", 0, "REGEX", option_pattern, FIELD(filter.focus),
	 "keep only the stacks with a matching function or thread; repeatable"},
	{"ignore", 0, "REGEX", option_pattern, FIELD(filter.ignore),
	 "leave out the stacks with a matching function or thread; repeatable"},
	{0},
};

bool input_options_finish(struct input_options *options, const struct naming *naming,
			  struct error *err)
{
	return line_finder_open(&options->sources, naming, &options->line_finder, err);
}

void input_options_clear(struct input_options *options)
{
	line_finder_free(options->line_finder);
	filter_clear(&options->filter);
}

const char *input_path_name(const char *path)
{
	return equals(path, STANDARD_INPUT) ? "standard input" : path;
}

static struct profile *read_path(const struct input_options *options, const char *path,
				 struct error *err)
{
	struct read_options reading = {options->event, &stderr_warnings};
	AUTO_CLOSE int fd = equals(path, STANDARD_INPUT) ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
							 : open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0) {
		error_errno(err, "cannot open %s", input_path_name(path));
		return NULL;
	}
	AUTO(input_close) struct input *input = input_from_fd(fd, input_path_name(path), err);
	AUTO(profile_free)
	struct profile *profile = input ? profile_read(input, &reading, err) : NULL;

	if (!profile ||
	    !line_finder_apply(options->line_finder, profile, input_path_name(path), err))
		return NULL;
	if (!profile_sample_count(profile))
		warnings_add(&stderr_warnings, "%s has no stacks", input_path_name(path));
	return TAKE(profile);
}

static bool merge_path(const struct input_options *options, struct profile *merged,
		       const char *path, const char *first_path, struct error *err)
{
	AUTO(profile_free) struct profile *profile = read_path(options, path, err);
	const char *name = input_path_name(path), *first = input_path_name(first_path);

	if (!profile || !profile_units_agree(merged, first, profile, name, err))
		return false;
	if (profile_rates_differ(merged, profile))
		warnings_add(&stderr_warnings,
			     "%s and %s were sampled at different rates, so the faster weighs more",
			     first, name);
	return profile_merge(merged, profile, NULL, err);
}

static struct profile *filtered(const struct profile *whole, const struct filter *filter,
				struct error *err)
{
	AUTO_FREE bool *chosen = filter_choose(filter, whole, err);
	AUTO(profile_free) struct profile *part = chosen ? profile_new(err) : NULL;

	if (!part || !profile_merge(part, whole, chosen, err))
		return NULL;
	if (profile_sample_count(whole) && !profile_sample_count(part))
		warnings_add(&stderr_warnings, "no stack is left after --focus and --ignore");
	return TAKE(part);
}

struct profile *inputs_read(const struct input_options *options, char *const *paths, size_t count,
			    struct error *err)
{
	AUTO(profile_free) struct profile *merged = read_path(options, paths[0], err);

	if (!merged)
		return NULL;
	for (size_t i = 1; i < count; i++)
		if (!merge_path(options, merged, paths[i], paths[0], err))
			return NULL;
	if (filter_is_empty(&options->filter))
		return TAKE(merged);
	return filtered(merged, &options->filter, err);
}
