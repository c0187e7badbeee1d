#include "formats/saved_profiles.h"

#include "formats/format_table.h"
#include "profile/merge.h"

#include <fcntl.h>

#define STANDARD_INPUT "-"

/* Of the profiles read so far, the last that says too little about itself; or NULL. */
struct omissions {
	const char *without_accounts, *without_origin, *without_hits;
	bool any_has_durations;
};

const char *saved_profile_name(const char *path)
{
	return equals(path, STANDARD_INPUT) ? "standard input" : path;
}

static struct profile *read_path(const struct saved_options *options, const char *path,
				 struct omissions *omissions, struct error *err)
{
	const struct warnings *warnings = options->reading.warnings;
	AUTO_CLOSE int fd = equals(path, STANDARD_INPUT) ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
							 : open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0) {
		error_errno(err, "cannot open %s", saved_profile_name(path));
		return NULL;
	}
	AUTO(input_close) struct input *input = input_from_fd(fd, saved_profile_name(path), err);
	AUTO(profile_free)
	struct profile *profile = input ? profile_read(input, &options->reading, err) : NULL;

	if (!profile ||
	    !line_finder_add_to_saved(options->line_finder, profile, saved_profile_name(path), err))
		return NULL;
	if (!profile_has_hits(profile))
		omissions->without_hits = saved_profile_name(path);
	if (omissions->without_hits && options->needs_hits) {
		error_set(err,
			  "%s has weights but no hits, which only this kprobe-prof's own pprof "
			  "files store; record it again as .pb.gz, or leave out --value hits",
			  saved_profile_name(path));
		return NULL;
	}
	omissions->any_has_durations |= profile->durations.count > 0;
	if (profile_lacks_accounts(profile))
		omissions->without_accounts = saved_profile_name(path);
	if (profile_lacks_origin(profile))
		omissions->without_origin = saved_profile_name(path);
	if (!profile_sample_count(profile))
		warnings_add(warnings, "%s has no stacks", saved_profile_name(path));
	return TAKE(profile);
}

static bool merge_path(const struct saved_options *options, struct profile *merged,
		       const char *path, const char *first_path, struct omissions *omissions,
		       struct error *err)
{
	AUTO(profile_free) struct profile *profile = read_path(options, path, omissions, err);
	const char *name = saved_profile_name(path), *first = saved_profile_name(first_path);

	if (!profile || !profile_units_agree(merged, first, profile, name, err))
		return false;
	if (profile_rates_differ(merged, profile))
		warnings_add(options->reading.warnings,
			     "%s and %s were sampled at different rates, so the faster weighs more",
			     first, name);
	return profile_merge(merged, profile, NULL, err);
}

static void forget_what_covers_a_part(struct profile *merged, const struct omissions *omissions,
				      const struct warnings *warnings)
{
	if (omissions->without_accounts && profile_forget_accounts(merged))
		warnings_add(
			warnings,
			"%s has no accounts of events seen and lost, so the merged profile has "
			"none; report the others alone to see theirs",
			omissions->without_accounts);
	if (omissions->without_hits && omissions->any_has_durations)
		warnings_add(warnings,
			     "%s has no hits or durations, so its events have none in the merged "
			     "profile",
			     omissions->without_hits);
	if (omissions->without_origin && profile_forget_origin(merged))
		warnings_add(warnings,
			     "%s does not say where or when it was recorded, so the merged profile "
			     "does not either",
			     omissions->without_origin);
}

static struct profile *filtered(const struct profile *whole, const struct filter *filter,
				const struct warnings *warnings, struct error *err)
{
	AUTO_FREE bool *chosen = filter_choose(filter, whole, err);
	AUTO(profile_free) struct profile *part = chosen ? profile_new(err) : NULL;

	if (!part || !profile_merge(part, whole, chosen, err))
		return NULL;
	part->accounts.filtered_weight = add_saturating(
		part->accounts.filtered_weight, profile_weight(whole) - profile_weight(part));
	if (profile_sample_count(whole) && !profile_sample_count(part))
		warnings_add(warnings, "no stack is left after --focus and --ignore");
	return TAKE(part);
}

struct profile *saved_profiles_read(const struct saved_options *options, char *const *paths,
				    size_t count, struct error *err)
{
	struct omissions omissions = {0};
	AUTO(profile_free) struct profile *merged = read_path(options, paths[0], &omissions, err);

	if (!merged)
		return NULL;
	for (size_t i = 1; i < count; i++)
		if (!merge_path(options, merged, paths[i], paths[0], &omissions, err))
			return NULL;
	if (count > 1)
		forget_what_covers_a_part(merged, &omissions, options->reading.warnings);
	if (filter_is_empty(&options->filter))
		return TAKE(merged);
	return filtered(merged, &options->filter, options->reading.warnings, err);
}
