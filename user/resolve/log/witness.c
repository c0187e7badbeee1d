#include "resolve/log/witness.h"

#include "resolve/elf/elf_file.h"
#include "util/caller.h"

#include <inttypes.h>

#define SIZES_DIFFER "%s is 0x%" PRIx64 " bytes long in the log, but 0x%" PRIx64 " in %s"

static bool copy_text(struct log_text text, char *string, size_t size)
{
	if (text.length >= size)
		return false;
	snprintf(string, size, "%.*s", (int)text.length, text.length ? text.start : "");
	return true;
}

bool place_names_of(const struct log_place *place, struct place_names *names)
{
	struct log_text kernel = {OWNER_KERNEL, strlen(OWNER_KERNEL)};

	return copy_text(place->function, names->function, sizeof(names->function)) &&
	       copy_text(place->module.length ? place->module : kernel, names->owner,
			 sizeof(names->owner)) &&
	       copy_text(place->build_id, names->build_id, sizeof(names->build_id));
}

/* The resolver has a vmlinux's true sizes, and not those that the kernel prints. */
static bool read_sizes(const struct kpr_resolver *resolver, const char *owner,
		       struct function_sizes *sizes, struct error *err)
{
	WITH_CALLER_RIGHTS;

	if (!equals(owner, OWNER_KERNEL) || !*resolver->vmlinux.text)
		return function_sizes_of_owner(sizes, &resolver->segments, owner) ||
		       error_no_memory(err);

	AUTO_CLEAR(elf_input_close) struct elf_input input;

	return elf_input_open(&input, resolver->vmlinux.text, "a vmlinux", err) &&
	       (function_sizes_of_elf(sizes, input.elf) || error_no_memory(err));
}

static bool match_in_resolver(struct witness *witness, const struct place_names *names,
			      uint64_t size, struct size_match *match, struct error *err)
{
	uint32_t id = intern_find(&witness->owners, names->owner, strlen(names->owner));

	*match = (struct size_match){SIZE_NO_SUCH_NAME};
	if (id == INTERN_NONE) {
		if (!resolver_text_of(witness->resolver, names->owner))
			return true;
		if (!VEC_PUSH(&witness->sizes, (struct function_sizes){0}))
			return error_no_memory(err);
		id = intern_add(&witness->owners, names->owner, strlen(names->owner));
		if (id == INTERN_NONE)
			return error_no_memory(err);
		if (!read_sizes(witness->resolver, names->owner, &witness->sizes.items[id], err))
			return false;
	}
	*match = function_sizes_match(&witness->sizes.items[id], names->function, size);
	return true;
}

static void set_slide(struct witness *witness, uint64_t slide)
{
	witness->boot.is_known = true;
	witness->boot.slide = slide;
	witness->boot.modules_moved |= slide != 0;
}

/* A vmlinux's sizes are at its link addresses, wherever the resolver has slid it. */
static uint64_t slide_of_vmlinux(const struct kpr_resolver *resolver)
{
	return *resolver->vmlinux.text ? resolver->vmlinux_slide : 0;
}

static void note_address(struct witness *witness, const struct log_place *place, uint64_t start)
{
	uint64_t slide = place->address - place->offset - start;

	if (place->module.length)
		witness->boot.modules_moved |= slide != 0;
	else if ((slide - slide_of_vmlinux(witness->resolver)) % SMALLEST_PAGE == 0)
		set_slide(witness, slide - slide_of_vmlinux(witness->resolver));
}

static bool check_resolver(struct witness *witness, const struct log_place *place,
			   const struct place_names *names, struct error *err)
{
	const char *vmlinux = witness->resolver->vmlinux.text;
	struct size_match match;

	if (!match_in_resolver(witness, names, place->size, &match, err))
		return false;
	if (match.verdict == SIZE_FITS_ONE && place->address)
		note_address(witness, place, match.start);
	return match.verdict != SIZE_DIFFERS ||
	       error_set(
		       err,
		       "the log is from another build of %s: " SIZES_DIFFER
		       "; name the files of the kernel that wrote it, with --vmlinux or --sysroot",
		       place->module.length ? names->owner : "the kernel", names->function,
		       place->size, match.size,
		       *vmlinux && !place->module.length ? vmlinux : "kallsyms");
}

static bool check_debug_file(struct witness *witness, const struct log_place *place,
			     const struct place_names *names, struct error *err)
{
	struct owner_file *file =
		kernel_lines_file(witness->lines, names->owner, names->build_id, err);

	if (!file)
		return false;

	struct size_match match = function_sizes_match(&file->sizes, names->function, place->size);

	if (match.verdict != SIZE_DIFFERS)
		return true;
	error_set(err,
		  "the log is from another build of %s: " SIZES_DIFFER
		  "; name the file that was loaded, with --ko",
		  names->owner, names->function, place->size, match.size, "its file");
	if (file->is_named)
		return false;
	warnings_add(witness->warnings, "%s", err->message);
	owner_file_close(file);
	return true;
}

static void note_offset(struct witness *witness, const struct log_line *line)
{
	const struct kpr_resolver *resolver = witness->resolver;

	if (*resolver->vmlinux.text)
		set_slide(witness, line->kernel_offset - resolver->vmlinux_slide);
	else if (resolver->text_address && line->link_base)
		set_slide(witness, line->link_base + line->kernel_offset - resolver->text_address);
}

bool witness_hear(struct witness *witness, const struct log_line *line, struct error *err)
{
	struct place_names names;

	if (line->has_offset)
		note_offset(witness, line);
	for (const struct log_place *place = line->places; place < line->places + line->count;
	     place++) {
		if (!place->function.length || !place_names_of(place, &names))
			continue;
		if (!check_resolver(witness, place, &names, err) ||
		    (witness->lines && !check_debug_file(witness, place, &names, err)))
			return false;
	}
	return true;
}

void witness_clear(struct witness *witness)
{
	VEC_FOR_EACH(sizes, &witness->sizes)
		function_sizes_clear(sizes);
	VEC_FREE(&witness->sizes);
	intern_clear(&witness->owners);
}
