#include "profile/unnamed.h"

#include "profile/frame_set.h"
#include "util/basics.h"
#include "util/text.h"

#define FILES_NAMED 4
#define LEAST_PERCENT 2

/* The path of the file that should have named this location, or 0. */
static string_id file_without_name(const struct profile *profile, location_id id)
{
	const struct profile_location *location = profile_location(profile, id);
	string_id path = profile_mapping(profile, location->mapping)->name;

	if (location->kind != CODE_USER || location->flags & LOCATION_NAMED ||
	    *profile_string(profile, shown_function(profile, id)) != '[')
		return 0;
	return *profile_string(profile, path) == '/' ? path : 0;
}

struct build {
	const char *id; /* the first that was met */
	bool is_in[2], has_bounds[2], has_others;
};

typedef VEC(struct build) build_list;

static bool list_builds(const struct profile *profile, int side, struct intern *names,
			build_list *builds)
{
	for (location_id id = 0; id < profile_location_count(profile); id++) {
		const struct profile_location *location = profile_location(profile, id);
		const char *name = profile_string(profile, location->function);
		const char *build_id = profile_string(
			profile, profile_mapping(profile, location->mapping)->build_id);

		if (*name != '[')
			continue;

		uint32_t index = intern_add(names, name, strlen(name));

		if (index == INTERN_NONE ||
		    (index >= builds->count && !VEC_PUSH(builds, (struct build){build_id})))
			return false;

		struct build *build = &builds->items[index];

		build->is_in[side] = true;
		build->has_bounds[side] |= (location->flags & LOCATION_BOUNDED) != 0;
		build->has_others |= !*build_id || !equals(build->id, build_id);
	}
	return true;
}

bool unnamed_functions_match(const struct profile *a, const struct profile *b)
{
	AUTO_CLEAR(intern_clear) struct intern names = {0};
	AUTO_VEC build_list builds = {0};

	if (!list_builds(a, 0, &names, &builds) || !list_builds(b, 1, &names, &builds))
		return false;
	VEC_FOR_EACH(build, &builds)
		if (build->is_in[0] && build->is_in[1] &&
		    (build->has_bounds[0] || build->has_bounds[1]) &&
		    (build->has_others || build->has_bounds[0] != build->has_bounds[1]))
			return false;
	return true;
}

/* Hits, since the weights of different events do not add up. */
struct file_hits {
	string_id path;
	uint32_t counted_until; /* the sample after the last that added to it */
	uint64_t hits;
};

static int most_hits_first(const void *a, const void *b)
{
	return COMPARE(((const struct file_hits *)b)->hits, ((const struct file_hits *)a)->hits);
}

/* Its start-up code is at the root of every stack, where a name would explain nothing. */
static bool is_c_library(const char *path)
{
	return starts_with(basename(path), "libc.so");
}

/* `files` is indexed by path. Gives the hits of all stacks. */
static uint64_t count_hits(const struct profile *profile, struct file_hits *files)
{
	bool has_hits = profile_has_hits(profile);
	uint64_t all = 0;

	for (uint32_t i = 0; i < profile_sample_count(profile); i++) {
		struct sample_values values = profile_values(profile, i);
		/* A wait that is still going on is not yet a hit. */
		uint64_t hits = has_hits ? MAX(values.hits, 1) : values.weight;
		size_t depth;
		const location_id *frames = profile_stack(
			profile, profile_sample(profile, i)->parts[PART_USER], &depth);

		all = add_saturating(all, hits);
		for (size_t level = 0; level < depth; level++) {
			string_id path = file_without_name(profile, frames[level]);

			if (path && files[path].counted_until <= i &&
			    (level + 1 == depth || !is_c_library(profile_string(profile, path))))
				files[path] = (struct file_hits){
					path, i + 1, add_saturating(files[path].hits, hits)};
		}
	}
	return all;
}

bool unnamed_files_note(const struct profile *profile, const struct warnings *notes)
{
	size_t strings = intern_count(&profile->strings), count = 0;
	AUTO_FREE struct file_hits *files = calloc(strings, sizeof(*files));
	struct name_list list = {.limit = FILES_NAMED};

	if (!files)
		return false;

	double all = (double)count_hits(profile, files);

	for (size_t i = 0; i < strings; i++)
		if (files[i].hits && 100 * (double)files[i].hits >= LEAST_PERCENT * all)
			files[count++] = files[i];
	qsort(files, count, sizeof(*files), most_hits_first);
	for (size_t i = 0; i < count; i++)
		name_list_add(&list, profile_string(profile, files[i].path));
	if (count)
		warnings_add(notes,
			     "symbols are missing from %s: install %s debug symbols (on Debian, "
			     "find-dbgsym-packages from debian-goodies names the package), give "
			     "--debuginfod, or "
			     "build without stripping",
			     name_list_finish(&list), count == 1 ? "its" : "their");
	return count;
}
