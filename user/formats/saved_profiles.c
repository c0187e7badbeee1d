#include "formats/saved_profiles.h"

#include "formats/saved_files.h"
#include "profile/levels.h"
#include "profile/likeness.h"
#include "profile/merge.h"

/* Of the profiles read so far, the last that says too little about itself; or NULL. */
struct omissions {
	const char *without_accounts, *without_origin, *without_hits;
	bool any_has_durations;
};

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

/* Checks it against the options, adds source lines, and notes what it lacks. */
static bool examine(const struct saved_options *options, const char *path, struct profile *profile,
		    struct omissions *omissions, struct error *err)
{
	const struct warnings *warnings = options->reading.warnings;

	if (!check_rows(profile, options->rows, saved_file_name(path), err) ||
	    !halves_prepare(profile, options->half, saved_file_name(path), err) ||
	    !line_finder_add_to_saved(options->line_finder, profile, saved_file_name(path), err))
		return false;
	if (!profile_has_hits(profile))
		omissions->without_hits = saved_file_name(path);
	if (omissions->without_hits && options->needs_hits)
		return error_set(
			err,
			"%s has weights but no hits: folded stacks, other programs' files and "
			"older profiles store none; record a new .pb.gz, or leave out --value hits",
			saved_file_name(path));
	omissions->any_has_durations |= profile->durations.count > 0;
	if (profile_lacks_accounts(profile))
		omissions->without_accounts = saved_file_name(path);
	if (profile_lacks_origin(profile))
		omissions->without_origin = saved_file_name(path);
	if (!profile_sample_count(profile) && time_range_is_whole(&options->range))
		warnings_add(warnings, "%s has no stacks", saved_file_name(path));
	for (size_t i = 0; i < profile_caution_count(profile); i++)
		warnings_add(warnings, "in %s, %s", saved_file_name(path),
			     profile_string(profile, profile->cautions[i]));
	return true;
}

static const char *only_event_of(const struct profile *profile)
{
	return profile && profile->events.count == 1 && profile->events.items->name
		       ? profile_string(profile, profile->events.items->name)
		       : NULL;
}

static bool reconcile(const struct saved_options *options, struct profile *merged,
		      const char *first_path, struct profile *profile, const char *path,
		      struct error *err)
{
	struct profile_pair pair = {merged,
				    profile,
				    saved_file_name(first_path),
				    saved_file_name(path),
				    .warnings = options->reading.warnings,
				    .is_shown_by_hits = options->needs_hits};

	return profile_pair_reconcile(&pair, err);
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
	for (uint32_t i = 0; i < profile_sample_count(whole); i++)
		part->out_of_memory |=
			!chosen[i] &&
			!timeline_leave_out(&part->timeline, profile_values(whole, i).cells);
	part->accounts.filtered_weight = add_saturating(
		part->accounts.filtered_weight, profile_weight(whole) - profile_weight(part));
	if (profile_sample_count(whole) && !profile_sample_count(part))
		warnings_add(warnings, "no stack is left after --focus and --ignore");
	return profile_check(part, err) ? TAKE(part) : NULL;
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

/* `peer` is the profile that this one is to be compared with, or NULL. */
static struct profile *read_merged(const struct saved_options *options, char *const *paths,
				   size_t count, const struct profile *peer, struct error *err)
{
	AUTO_CLEAR(saved_files_clear)
	struct saved_files files = {paths, count, &options->reading, &options->range};
	AUTO(profile_free) struct profile *merged = NULL;
	struct omissions omissions = {0};
	AUTO_CLEAR(latest_levels_clear) struct latest_levels levels = {0};
	const char *first_path = NULL;

	if (!saved_files_survey(&files, err))
		return NULL;
	for (size_t i = 0; i < count; i++) {
		AUTO(profile_free) struct profile *profile = NULL;

		if (!saved_files_take(&files, i, only_event_of(merged ?: peer), &profile, err) ||
		    (profile && !examine(options, paths[i], profile, &omissions, err)))
			return NULL;
		if (!merged) {
			merged = TAKE(profile);
			first_path = paths[i];
			if (merged && count > 1 && !latest_levels_take(&levels, &merged, err))
				return NULL;
		} else if (profile &&
			   !(reconcile(options, merged, first_path, profile, paths[i], err) &&
			     latest_levels_take(&levels, &profile, err) &&
			     profile_merge(merged, profile, NULL, err))) {
			return NULL;
		}
	}
	if (!saved_files_review(&files, err) || !merged ||
	    !latest_levels_add_to(&levels, merged, options->reading.warnings, err))
		return NULL;
	if (count > 1)
		forget_what_covers_a_part(merged, &omissions, options->reading.warnings);
	if (!profile_sample_count(merged) && !time_range_is_whole(&options->range))
		warnings_add(options->reading.warnings, "no stack occurred in the range");
	return profile_check(merged, err) ? TAKE(merged) : NULL;
}

struct profile *saved_profiles_read(const struct saved_options *options, char *const *paths,
				    size_t count, struct error *err)
{
	AUTO(profile_free) struct profile *merged = read_merged(options, paths, count, NULL, err);

	return merged && apply_filter(options, &merged, err) ? TAKE(merged) : NULL;
}

bool saved_profiles_read_pair(const struct saved_options *options, char *const paths[2],
			      struct profile **before, struct profile **after, struct error *err)
{
	*before = read_merged(options, &paths[0], 1, NULL, err);
	*after = *before ? read_merged(options, &paths[1], 1, *before, err) : NULL;

	struct profile_pair pair = {*before,
				    *after,
				    saved_file_name(paths[0]),
				    saved_file_name(paths[1]),
				    .is_comparison = true,
				    options->reading.warnings};

	/* --event may leave something out of one alone, and so make the two alike. */
	pair.is_absolute = options->is_absolute;
	pair.is_shown_by_hits = options->needs_hits;
	pair.may_be_filtered = options->reading.events.count;
	return *after && profile_pair_reconcile(&pair, err) && apply_filter(options, before, err) &&
	       apply_filter(options, after, err);
}
