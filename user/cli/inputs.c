#include "cli/inputs.h"

#include "cli/diagnostics.h"
#include "profile/merge.h"

#include <fcntl.h>

#define STANDARD_INPUT "-"

/* Of the profiles read so far, the last that says too little about itself; or NULL. */
struct omissions {
	const char *without_accounts, *without_origin;
};

static bool option_pattern(void *field, const char *value, struct error *err)
{
	const char *pattern = NULL;

	return option_text(&pattern, value, err) && pattern_list_add(field, pattern, err);
}

static bool option_event(void *field, const char *value, struct error *err)
{
	if (!*value)
		return error_usage(err, "an event's name is empty");

	char *name = strdup(value);

	if (name && VEC_PUSH((event_names *)field, name))
		return true;
	free(name);
	return error_no_memory(err);
}

static bool option_events(void *field, const char *value, struct error *err)
{
	return option_list(field, value, option_event, err);
}

#define FIELD(name) offsetof(struct input_options, name)

const struct option_spec input_option_specs[] = {
	{"event", 'e', "NAME", option_events, FIELD(events),
	 "take only this event; repeatable. In another program's pprof file, one sample type"},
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
	VEC_FOR_EACH(name, &options->events)
		free(*name);
	VEC_FREE(&options->events);
}

const char *input_path_name(const char *path)
{
	return equals(path, STANDARD_INPUT) ? "standard input" : path;
}

static struct profile *read_path(const struct input_options *options, const char *path,
				 struct omissions *omissions, struct error *err)
{
	struct read_options reading = {options->events, &stderr_warnings};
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
	if (profile_lacks_accounts(profile))
		omissions->without_accounts = input_path_name(path);
	if (profile_lacks_origin(profile))
		omissions->without_origin = input_path_name(path);
	if (!profile_sample_count(profile))
		warnings_add(&stderr_warnings, "%s has no stacks", input_path_name(path));
	return TAKE(profile);
}

static bool merge_path(const struct input_options *options, struct profile *merged,
		       const char *path, const char *first_path, struct omissions *omissions,
		       struct error *err)
{
	AUTO(profile_free) struct profile *profile = read_path(options, path, omissions, err);
	const char *name = input_path_name(path), *first = input_path_name(first_path);

	if (!profile || !profile_units_agree(merged, first, profile, name, err))
		return false;
	if (profile_rates_differ(merged, profile))
		warnings_add(&stderr_warnings,
			     "%s and %s were sampled at different rates, so the faster weighs more",
			     first, name);
	return profile_merge(merged, profile, NULL, err);
}

static void forget_what_covers_a_part(struct profile *merged, const struct omissions *omissions)
{
	if (omissions->without_accounts && profile_forget_accounts(merged))
		warnings_add(
			&stderr_warnings,
			"%s has no accounts of events seen and lost, so the merged profile has "
			"none; report the others alone to see theirs",
			omissions->without_accounts);
	if (omissions->without_origin && profile_forget_origin(merged))
		warnings_add(&stderr_warnings,
			     "%s does not say where or when it was recorded, so the merged profile "
			     "does not either",
			     omissions->without_origin);
}

static struct profile *filtered(const struct profile *whole, const struct filter *filter,
				struct error *err)
{
	AUTO_FREE bool *chosen = filter_choose(filter, whole, err);
	AUTO(profile_free) struct profile *part = chosen ? profile_new(err) : NULL;

	if (!part || !profile_merge(part, whole, chosen, err))
		return NULL;
	part->accounts.filtered_weight = add_saturating(
		part->accounts.filtered_weight, profile_weight(whole) - profile_weight(part));
	if (profile_sample_count(whole) && !profile_sample_count(part))
		warnings_add(&stderr_warnings, "no stack is left after --focus and --ignore");
	return TAKE(part);
}

struct profile *inputs_read(const struct input_options *options, char *const *paths, size_t count,
			    struct error *err)
{
	struct omissions omissions = {0};
	AUTO(profile_free) struct profile *merged = read_path(options, paths[0], &omissions, err);

	if (!merged)
		return NULL;
	for (size_t i = 1; i < count; i++)
		if (!merge_path(options, merged, paths[i], paths[0], &omissions, err))
			return NULL;
	if (count > 1)
		forget_what_covers_a_part(merged, &omissions);
	if (filter_is_empty(&options->filter))
		return TAKE(merged);
	return filtered(merged, &options->filter, err);
}
