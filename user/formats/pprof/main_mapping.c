#include "formats/pprof/main_mapping.h"

#include "util/basics.h"

enum rank {
	RANK_NONE,
	RANK_KERNEL,
	RANK_PROGRAM,
};

/* A program that ran many times has many mappings, so the weights go by the file's name. */
struct candidate {
	uint64_t weight;
	enum rank rank;
	mapping_id mapping;
};

static bool is_program(const char *path)
{
	const char *name = basename(path);

	return *path == '/' && !ends_with(name, ".so") && !strstr(name, ".so.") &&
	       !starts_with(path, "//anon") && !starts_with(path, "/tmp/perf-");
}

static enum rank rank_of(const struct profile *profile, const struct profile_location *location)
{
	const char *name =
		profile_string(profile, profile_mapping(profile, location->mapping)->name);

	if (location->kind == CODE_CORE && location->mapping)
		return RANK_KERNEL;
	return location->kind == CODE_USER && is_program(name) ? RANK_PROGRAM : RANK_NONE;
}

/* The frame nearest to the root that is in a program, or in the kernel. */
static void credit(const struct profile *profile, stack_id stack, uint64_t weight,
		   struct candidate *by_name)
{
	size_t depth;
	const location_id *frames = profile_stack(profile, stack, &depth);

	for (size_t i = 0; i < depth; i++) {
		const struct profile_location *location = profile_location(profile, frames[i]);
		struct candidate *file =
			&by_name[profile_mapping(profile, location->mapping)->name];
		enum rank rank = rank_of(profile, location);

		if (rank == RANK_NONE)
			continue;
		*file = (struct candidate){add_saturating(file->weight, weight), rank,
					   file->mapping ? file->mapping : location->mapping};
		return;
	}
}

bool main_mapping_find(const struct profile *profile, mapping_id *found)
{
	AUTO_FREE struct candidate *by_name =
		calloc(intern_count(&profile->strings), sizeof(*by_name));
	struct candidate best = {0};

	if (!by_name)
		return false;
	for (uint32_t i = 0; i < profile_sample_count(profile); i++) {
		const struct profile_sample *sample = profile_sample(profile, i);
		uint64_t weight = profile_values(profile, i).weight;

		credit(profile, sample->parts[PART_USER], weight, by_name);
		credit(profile, sample->parts[PART_KERNEL], weight, by_name);
	}
	for (mapping_id id = 1; id < profile_mapping_count(profile); id++) {
		const struct candidate *file = &by_name[profile_mapping(profile, id)->name];

		if (file->rank != best.rank ? file->rank > best.rank : file->weight > best.weight)
			best = *file;
	}
	*found = best.mapping;
	return true;
}
