#include "formats/saved_profiles.h"

#include "formats/format.h"
#include "profile/levels.h"
#include "profile/likeness.h"
#include "profile/merge.h"

#include <fcntl.h>

#define STANDARD_INPUT "-"

/* Of the profiles read so far, the last that says too little about itself; or NULL. */
struct omissions {
	const char *without_accounts, *without_origin, *without_hits;
	bool any_has_durations;
};

static const char *saved_profile_name(const char *path)
{
	return equals(path, STANDARD_INPUT) ? "standard input" : path;
}

/* `first` is the profile that this one is to go with, or NULL. */
static struct profile *read_path(const struct saved_options *options, const char *path,
				 const struct profile *first, struct omissions *omissions,
				 struct error *err)
{
	struct read_options reading = options->reading;
	const struct warnings *warnings = options->reading.warnings;
	AUTO_CLOSE int fd = equals(path, STANDARD_INPUT) ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
							 : open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0) {
		error_errno(err, "cannot open %s", saved_profile_name(path));
		return NULL;
	}
	if (first && first->events.count == 1 && first->events.items->name)
		reading.preferred_type = profile_string(first, first->events.items->name);

	AUTO(input_close) struct input *input = input_from_fd(fd, saved_profile_name(path), err);
	AUTO(profile_free)
	struct profile *profile = input ? profile_read(input, &reading, err) : NULL;

	if (!profile ||
	    !line_finder_add_to_saved(options->line_finder, profile, saved_profile_name(path), err))
		return NULL;
	if (!profile_has_hits(profile))
		omissions->without_hits = saved_profile_name(path);
	if (omissions->without_hits && options->needs_hits) {
		error_set(
			err,
			"%s has weights but no hits: folded stacks, other programs' files and "
			"older profiles store none; record a new .pb.gz, or leave out --value hits",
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
	for (size_t i = 0; i < profile_caution_count(profile); i++)
		warnings_add(warnings, "in %s, %s", saved_profile_name(path),
			     profile_string(profile, profile->cautions[i]));
	return TAKE(profile);
}

static bool merge_path(const struct saved_options *options, struct profile *merged,
		       const char *path, const char *first_path, struct omissions *omissions,
		       struct latest_levels *levels, struct error *err)
{
	AUTO(profile_free)
	struct profile *profile = read_path(options, path, merged, omissions, err);
	struct profile_pair pair = {merged,
				    profile,
				    saved_profile_name(first_path),
				    saved_profile_name(path),
				    .warnings = options->reading.warnings,
				    .is_shown_by_hits = options->needs_hits};

	return profile && profile_pair_reconcile(&pair, err) &&
	       latest_levels_take(levels, &profile, err) &&
	       profile_merge(merged, profile, NULL, err);
}

static void forget_what_covers_a_part(struct profile *merged, const struct omissions *omissions,
				      const struct warnings *warnings)
{
	if (omissions->without_accounts && profile_forget_accounts(merged)) {
		profile_add_caution(merged,
				    "a merged profile had no accounts, so losses are not known");
		warnings_add(
			warnings,
			"%s has no accounts of events seen and lost, so the merged profile has "
			"none; report the others alone to see theirs",
			omissions->without_accounts);
	}
	if (omissions->without_hits && omissions->any_has_durations)
		warnings_add(warnings,
			     "%s has no hits or durations, so its events have none in the merged "
			     "profile",
			     omissions->without_hits);
	if (omissions->without_origin && profile_forget_origin(merged)) {
		profile_add_caution(
			merged, "a merged profile did not say where, when or how it was recorded");
		warnings_add(warnings,
			     "%s does not say where or when it was recorded, so the merged profile "
			     "does not either",
			     omissions->without_origin);
	}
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

static bool apply_filter(const struct saved_options *options, struct profile **profile,
			 struct error *err)
{
	if (filter_is_empty(&options->filter))
		return true;

	AUTO(profile_free) struct profile *whole = *profile;

	*profile = filtered(whole, &options->filter, options->reading.warnings, err);
	return *profile;
}

struct profile *saved_profiles_read(const struct saved_options *options, char *const *paths,
				    size_t count, struct error *err)
{
	struct omissions omissions = {0};
	AUTO(profile_free)
	struct profile *merged = read_path(options, paths[0], NULL, &omissions, err);
	AUTO_CLEAR(latest_levels_clear) struct latest_levels levels = {0};

	if (!merged || (count > 1 && !latest_levels_take(&levels, &merged, err)))
		return NULL;
	for (size_t i = 1; i < count; i++)
		if (!merge_path(options, merged, paths[i], paths[0], &omissions, &levels, err))
			return NULL;
	if (!latest_levels_add_to(&levels, merged, options->reading.warnings, err))
		return NULL;
	if (count > 1)
		forget_what_covers_a_part(merged, &omissions, options->reading.warnings);
	return profile_check(merged, err) && apply_filter(options, &merged, err) ? TAKE(merged)
										 : NULL;
}

bool saved_profiles_read_pair(const struct saved_options *options, char *const paths[2],
			      struct profile **before, struct profile **after, struct error *err)
{
	struct omissions omissions = {0};

	*before = read_path(options, paths[0], NULL, &omissions, err);
	*after = *before ? read_path(options, paths[1], *before, &omissions, err) : NULL;

	struct profile_pair pair = {*before,
				    *after,
				    saved_profile_name(paths[0]),
				    saved_profile_name(paths[1]),
				    .is_comparison = true,
				    options->reading.warnings};

	/* --event may leave something out of one alone, and so make the two alike. */
	pair.may_be_filtered = options->reading.events.count;
	return *after && profile_pair_reconcile(&pair, err) && apply_filter(options, before, err) &&
	       apply_filter(options, after, err);
}
