#include "profile/source_lines.h"

#include "resolve/dwarf/kernel_files.h"
#include "resolve/elf/demangle.h"
#include "resolve/kernel/sysroot.h"

#include <limits.h>

/* Code is never moved by less than a page, and no page is smaller. */
#define SMALLEST_PAGE (4 * KIB)

struct pending {
	mapping_id mapping;
	uint32_t kind;
	location_id location;
};

struct pass {
	struct profile *profile;
	struct line_finder *finder;
	const mapped_binaries *binaries;
	VEC(struct pending) pending;
	struct debug_info *info; /* of the mapping at hand */
	source_frames frames;
	VEC(struct profile_line) lines;
};

static bool can_have_lines(const struct profile_location *location)
{
	bool is_kernel = code_is_kernel(location->kind);

	return location->mapping &&
	       (location->kind == CODE_USER || (is_kernel && (location->flags & LOCATION_NAMED)));
}

static int by_mapping(const void *left, const void *right)
{
	const struct pending *a = left, *b = right;

	if (a->mapping != b->mapping)
		return COMPARE(a->mapping, b->mapping);
	return a->kind != b->kind ? COMPARE(a->kind, b->kind) : COMPARE(a->location, b->location);
}

/* A mapping's locations come together, so that each file is needed only once. */
static bool list_pending(struct pass *pass)
{
	for (location_id id = 0; id < profile_location_count(pass->profile); id++) {
		const struct profile_location *location = profile_location(pass->profile, id);
		size_t known;

		profile_lines(pass->profile, id, &known);
		if (!known && can_have_lines(location) &&
		    !VEC_PUSH(&pass->pending,
			      (struct pending){location->mapping, location->kind, id}))
			return false;
	}
	VEC_SORT(&pass->pending, by_mapping);
	return true;
}

/* What to add to a run-time address to get the file's, going by the profile alone. */
static uint64_t expected_shift(const struct pass *pass, const struct profile_location *location)
{
	const struct profile_mapping *mapping = profile_mapping(pass->profile, location->mapping);
	const struct profile_origin *origin = &pass->profile->origin;
	uint64_t anchor;

	if (location->kind == CODE_USER)
		return mapping->file_offset - mapping->start;
	if (location->kind == CODE_MODULE)
		return debug_info_text_address(pass->info) - mapping->start;
	return debug_info_function_start(
		       pass->info, profile_string(pass->profile, origin->anchor_name), 0, &anchor)
		       ? anchor - origin->anchor_address
		       : 0;
}

/*
 * The shift alone could mislead: a module's sections are placed one by one, and a merged profile
 * may span several boots. So the function's own symbol decides, and the shift chooses
 * among functions that share a name.
 */
static bool address_in_file(const struct pass *pass, const struct profile_location *location,
			    uint64_t *address)
{
	uint64_t shifted = location->address + expected_shift(pass, location), start;
	bool is_return = location->flags & LOCATION_RETURN;

	if (debug_info_has_layout(pass->info))
		return debug_info_address_of_offset(pass->info, shifted - is_return, address);
	if (!(location->flags & LOCATION_NAMED) ||
	    !debug_info_function_start(pass->info,
				       profile_string(pass->profile, location->function),
				       shifted - location->offset, &start))
		return false;
	*address = start + location->offset - is_return;
	return location->kind == CODE_MODULE ||
	       (start + location->offset - location->address) % SMALLEST_PAGE == 0;
}

static bool find_bpf_frame(struct pass *pass, const struct profile_location *location)
{
	const struct profile_mapping *mapping = profile_mapping(pass->profile, location->mapping);
	bool is_return = location->flags & LOCATION_RETURN;
	struct source_frame frame;

	return !bpf_lines_find(&pass->finder->bpf, profile_string(pass->profile, mapping->build_id),
			       location->address - location->offset, location->address - is_return,
			       &frame) ||
	       VEC_PUSH(&pass->frames, frame);
}

/* False means out of memory. */
static bool find_frames(struct pass *pass, const struct profile_location *location)
{
	uint64_t address;

	pass->frames.count = 0;
	if (location->kind == CODE_BPF)
		return find_bpf_frame(pass, location);
	return !pass->info || !address_in_file(pass, location, &address) ||
	       debug_info_find(pass->info, address, &pass->frames);
}

/* Both strings are cut to a length, since a file decides how long they are. */
static struct profile_line line_of(struct profile *profile, const struct source_frame *frame)
{
	char name[DEMANGLED_SIZE], demangled[DEMANGLED_SIZE], path[2 * PATH_MAX];

	snprintf(name, sizeof(name), "%.*s", DEMANGLED_SIZE - 1,
		 frame->function ? frame->function : PROFILE_UNKNOWN);
	snprintf(path, sizeof(path), "%.*s%s%.*s", PATH_MAX - 1,
		 frame->directory ? frame->directory : "", frame->directory ? "/" : "",
		 PATH_MAX - 1, frame->file ? frame->file : "");
	return (struct profile_line){profile_add_string(profile, demangle(name, demangled)),
				     profile_add_string(profile, path), frame->line};
}

static bool add_lines(struct pass *pass, location_id id)
{
	const struct profile_location *location = profile_location(pass->profile, id);

	if (!find_frames(pass, location) || !VEC_RESERVE(&pass->lines, pass->frames.count))
		return false;
	if (!pass->frames.count)
		return true;

	size_t last = pass->frames.count - 1;

	for (size_t i = 0; i <= last; i++)
		pass->lines.items[i] = line_of(pass->profile, &pass->frames.items[i]);
	/* Lines rename nothing; but DWARF may name what a stripped file's symbols could not. */
	if ((location->flags & LOCATION_NAMED) || !pass->frames.items[last].function)
		pass->lines.items[last].function = location->function;
	profile_set_lines(pass->profile, id, pass->lines.items, last + 1);
	return true;
}

static bool run(struct pass *pass, struct error *err)
{
	struct mapped_code code = {.profile = pass->profile, .binaries = pass->binaries};

	if (!list_pending(pass))
		return error_no_memory(err);
	VEC_FOR_EACH(next, &pass->pending) {
		bool is_new = next->mapping != code.mapping || next->kind != code.kind;

		code.mapping = next->mapping;
		code.kind = next->kind;
		if (is_new && code.kind != CODE_BPF &&
		    !debug_files_get(&pass->finder->files, &code, &pass->info, err))
			return false;
		if (!add_lines(pass, next->location))
			return error_no_memory(err);
	}
	return profile_check(pass->profile, err);
}

static bool add_to_profile(struct line_finder *finder, struct profile *profile,
			   const mapped_binaries *binaries, struct error *err)
{
	struct pass pass = {profile, finder, binaries};
	bool added = run(&pass, err);

	debug_files_end_profile(&finder->files);
	VEC_FREE(&pass.pending);
	VEC_FREE(&pass.frames);
	VEC_FREE(&pass.lines);
	return added;
}

bool line_finder_open(const struct line_options *options, const struct warnings *warnings,
		      struct line_finder **finder, struct error *err)
{
	*finder = NULL;
	if (!options->lines && !options->vmlinux && !options->modules.count && !options->debuginfod)
		return true;
	if (!kernel_files_check_modules(&options->modules, err))
		return false;
	if (options->vmlinux && access(options->vmlinux, R_OK) != 0)
		return error_errno(err, "--vmlinux: cannot read %s", options->vmlinux);

	AUTO(line_finder_free) struct line_finder *opened = calloc(1, sizeof(*opened));

	if (!opened)
		return error_no_memory(err);
	opened->files.vmlinux = options->vmlinux;
	opened->files.modules = options->modules;
	opened->files.warnings = warnings;
	if (options->debuginfod && !(opened->files.servers = debuginfod_open(err)))
		return error_prefix(err, "--debuginfod");
	*finder = TAKE(opened);
	return true;
}

void line_finder_free(struct line_finder *finder)
{
	if (!finder)
		return;
	debug_cache_clear(&finder->files.cache);
	debuginfod_close(finder->files.servers);
	bpf_lines_clear(&finder->bpf);
	free(finder);
}

bool line_finder_check_running(const struct line_finder *finder, struct error *err)
{
	if (!finder || !finder->files.vmlinux)
		return true;

	struct kernel_identity running = sysroot_identity("");
	struct kernel_search search = {"", finder->files.vmlinux, finder->files.servers};
	AUTO(debug_info_free)
	struct debug_info *trial = kernel_files_open_named(&search, running.build_id.hex, err);

	return trial;
}

void line_finder_add_to_window(struct line_finder *finder, struct profile *profile,
			       const mapped_binaries *binaries)
{
	struct error err;

	if (!finder)
		return;
	/* The kernel's debug files are found by its release. */
	profile->origin.kernel_release = profile_add_string(profile, sysroot_identity("").release);
	if (!add_to_profile(finder, profile, binaries, &err))
		warnings_add(finder->files.warnings, "%s; this profile lacks lines", err.message);
	bpf_lines_age(&finder->bpf);
}

bool line_finder_add_to_saved(struct line_finder *finder, struct profile *profile, const char *name,
			      struct error *err)
{
	if (!finder)
		return true;
	if (profile_sample_count(profile) && profile_mapping_count(profile) == 1)
		warnings_add(finder->files.warnings,
			     "%s has no addresses to find lines by; record with -o FILE.pb.gz",
			     name);
	return add_to_profile(finder, profile, &(mapped_binaries){0}, err) ||
	       error_prefix(err, "%s", name);
}
