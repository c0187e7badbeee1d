#include "profile/halves.h"

#include "profile/merge.h"
#include "profile/named.h"
#include "util/basics.h"

#define KERNEL_ONLY "--kernel-only"
#define USER_ONLY "--user-only"

static bool has_kernel_frames(const struct profile *profile)
{
	for (location_id id = 0; id < profile_location_count(profile); id++)
		if (code_is_kernel(profile_location(profile, id)->kind))
			return true;
	return false;
}

bool halves_prepare(struct profile *profile, enum stack_half half, const char *name,
		    struct error *err)
{
	const char *options = profile_string(profile, profile->origin.stack_options);
	const char *wanted = half == KERNEL_HALF ? KERNEL_ONLY : USER_ONLY;
	const char *opposite = half == KERNEL_HALF ? USER_ONLY : KERNEL_ONLY;
	AUTO_FREE char *extended = NULL;

	if (half == BOTH_HALVES || strstr(options, wanted))
		return true;
	if (strstr(options, opposite))
		return error_set(err, "%s was saved with %s, so %s would leave no frames", name,
				 opposite, wanted);
	if (has_bare_names(profile) && profile_sample_count(profile) && !has_kernel_frames(profile))
		return error_set(err,
				 "%s: %s does not mark its kernel frames; write folded stacks with "
				 "--annotate, or use the .pb.gz",
				 wanted, name);
	if (asprintf(&extended, "%s%s%s", wanted, *options ? " " : "", options) < 0) {
		extended = NULL;
		return error_no_memory(err);
	}
	profile->origin.stack_options = profile_add_string(profile, extended);
	return profile_check(profile, err);
}

struct cutter {
	struct profile *profile;
	bool has_bare_names;
	VEC(location_id) kept;
};

static const char *function_at(const struct profile *profile, location_id id)
{
	return profile_string(profile, profile_location(profile, id)->function);
}

/* A loss, or a leaf such as [mutex NAME], belongs to neither half. */
static bool is_marker(const struct cutter *cutter, enum stack_part part, location_id id)
{
	const char *name = function_at(cutter->profile, id);

	if (profile_location(cutter->profile, id)->kind != CODE_NONE || *name != '[')
		return false;
	/* There, [libc.so.6] looks like one. */
	if (cutter->has_bare_names && PART_IS_USER(part))
		return starts_with(name, PROFILE_LOST_PREFIX);
	return !equals(name, PROFILE_TRUNCATED) && !starts_with(name, "[unknown");
}

/* Folded stacks have their labels and thread as their first frames. */
static size_t count_labels(const struct profile *profile, const location_id *frames, size_t depth)
{
	size_t count = 0;

	while (count < depth && is_label_frame(function_at(profile, frames[count])))
		count++;
	return MIN(count + 1, depth);
}

static bool cut_part(struct cutter *cutter, struct profile_sample *sample, enum stack_part part)
{
	size_t depth, labels = 0;
	const location_id *frames = profile_stack(cutter->profile, sample->parts[part], &depth);

	if (cutter->has_bare_names && part == PART_USER && !sample_has_thread(sample))
		labels = count_labels(cutter->profile, frames, depth);
	cutter->kept.count = 0;
	for (size_t i = 0; i < depth; i++)
		if ((i < labels || is_marker(cutter, part, frames[i])) &&
		    !VEC_PUSH(&cutter->kept, frames[i]))
			return false;
	sample->parts[part] =
		profile_add_stack(cutter->profile, cutter->kept.items, cutter->kept.count);
	return true;
}

struct profile *halves_keep(struct profile *whole, enum stack_half half, struct error *err)
{
	uint32_t count = profile_sample_count(whole);
	AUTO_FREE struct profile_sample *samples = calloc(count + 1, sizeof(*samples));
	struct cutter cutter = {whole, has_bare_names(whole)};
	bool is_cut = samples;

	for (uint32_t i = 0; is_cut && i < count; i++) {
		samples[i] = *profile_sample(whole, i);
		for (enum stack_part part = 0; is_cut && part < STACK_PARTS; part++)
			if (part != PART_CAUSE && PART_IS_USER(part) == (half == KERNEL_HALF))
				is_cut = cut_part(&cutter, &samples[i], part);
	}
	VEC_FREE(&cutter.kept);
	whole->out_of_memory |= !is_cut;

	AUTO(profile_free)
	struct profile *part = profile_check(whole, err) ? profile_new(err) : NULL;

	return part && profile_merge_cut(part, whole, samples, err) ? TAKE(part) : NULL;
}
