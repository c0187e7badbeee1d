#include "formats/saved_profiles.h"

#include "formats/format.h"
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

static bool has_threads(const struct profile *profile)
{
	for (uint32_t i = 0; i < profile_sample_count(profile); i++)
		if (sample_has_thread(profile_sample(profile, i)))
			return true;
	return false;
}

static bool check_rows(const struct profile *profile, enum row_kind rows, const char *name,
		       struct error *err)
{
	if (!profile_lacks_accounts(profile))
		return true;
	if (rows == ROWS_THREAD && !has_bare_names(profile) && !has_threads(profile))
		return error_set(err, "--by thread: %s names no threads", name);
	if (rows != ROWS_FUNCTION && rows != ROWS_THREAD && has_bare_names(profile) &&
	    profile_mapping_count(profile) == 1)
		return error_set(err, "--by %s: %s has only names; record with -o FILE.pb.gz",
				 row_kind_names[rows], name);
	return true;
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

	if (!profile || !check_rows(profile, options->rows, saved_profile_name(path), err) ||
	    !halves_prepare(profile, options->half, saved_profile_name(path), err) ||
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
		       struct error *err)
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
	if (!filter_is_empty(&options->filter)) {
		AUTO(profile_free) struct profile *whole = *profile;

		*profile = filtered(whole, &options->filter, options->reading.warnings, err);
	}
	/* Afterwards, so that a function in one half can choose the stacks of the other. */
	if (*profile && options->half != BOTH_HALVES) {
		AUTO(profile_free) struct profile *whole = *profile;

		*profile = halves_keep(whole, options->half, err);
	}
	return *profile;
}

struct profile *saved_profiles_read(const struct saved_options *options, char *const *paths,
				    size_t count, struct error *err)
{
	struct omissions omissions = {0};
	AUTO(profile_free)
	struct profile *merged = read_path(options, paths[0], NULL, &omissions, err);

	if (!merged)
		return NULL;
	for (size_t i = 1; i < count; i++)
		if (!merge_path(options, merged, paths[i], paths[0], &omissions, err))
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
	pair.is_absolute = options->is_absolute;
	pair.is_shown_by_hits = options->needs_hits;
	pair.may_be_filtered = options->reading.events.count;
	return *after && profile_pair_reconcile(&pair, err) && apply_filter(options, before, err) &&
	       apply_filter(options, after, err);
}
