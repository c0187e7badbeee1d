#include "resolve/log/kernel_lines.h"

#include "resolve/elf/demangle.h"
#include "util/caller.h"

#include <inttypes.h>

#define MOST_OWNERS 4096
#define NAMES_IN_WARNING 3
#define DEBUG_PACKAGE_PREFIX "vmlinux-"

void owner_file_close(struct owner_file *file)
{
	debug_info_free(file->info);
	function_sizes_clear(&file->sizes);
	file->info = NULL;
}

static bool open_kernel(struct kernel_lines *lines, struct owner_file *file, struct error *err)
{
	const struct code_segment *text = resolver_text_of(lines->resolver, OWNER_KERNEL);
	const char *build_id = text ? text->build_id.hex : "";

	if (lines->search.vmlinux)
		file->info = kernel_files_open_dwarf(&lines->search, err);
	if (!file->info && file->is_named)
		return false;
	if (!file->info)
		file->info = kernel_files_open_vmlinux(&lines->search, build_id);
	if (!file->info)
		warnings_add(lines->warnings,
			     "found no vmlinux with DWARF, so the kernel's frames have no lines; "
			     "install its debug package, or use --vmlinux or --debuginfod");
	return true;
}

static bool open_module(struct kernel_lines *lines, const char *name, const char *build_id,
			struct owner_file *file, struct error *err)
{
	const struct code_segment *text = resolver_text_of(lines->resolver, name);

	if (!*build_id && text)
		build_id = text->build_id.hex;
	if (!kernel_files_open_named_module(&lines->search, name, build_id, &file->info, err))
		return false;
	file->is_named = file->info;
	if (!file->info)
		file->info = kernel_files_open_module(&lines->search, name, build_id);
	if (!file->info)
		name_list_add(&lines->missed, name);
	return true;
}

static struct owner_file *add_file(struct kernel_lines *lines, const char *owner,
				   const char *build_id, bool is_named, struct error *err)
{
	WITH_CALLER_RIGHTS;

	if (lines->files.count == MOST_OWNERS) {
		error_set(err, "more than %d modules are named, which is the limit", MOST_OWNERS);
		return NULL;
	}
	if (!VEC_RESERVE(&lines->files, lines->files.count + 1) ||
	    intern_add(&lines->owners, owner, strlen(owner)) == INTERN_NONE) {
		error_no_memory(err);
		return NULL;
	}

	struct owner_file *file = &lines->files.items[lines->files.count++];

	*file = (struct owner_file){.is_named = is_named};
	/* The kernel's own pages of probes and trampolines have no file. */
	if (equals(owner, OWNER_BPF) || starts_with(owner, "__builtin__"))
		return file;
	if (!(equals(owner, OWNER_KERNEL) ? open_kernel(lines, file, err)
					  : open_module(lines, owner, build_id, file, err)))
		return NULL;
	return !file->info || function_sizes_of_elf(&file->sizes, debug_info_elf(file->info)) ||
			       error_no_memory(err)
		       ? file
		       : NULL;
}

struct owner_file *kernel_lines_file(struct kernel_lines *lines, const char *owner,
				     const char *build_id, struct error *err)
{
	uint32_t known = intern_find(&lines->owners, owner, strlen(owner));

	return known != INTERN_NONE ? &lines->files.items[known]
				    : add_file(lines, owner, build_id, false, err);
}

bool kernel_lines_start(struct kernel_lines *lines, bool vmlinux_is_named, struct error *err)
{
	const char *vmlinux = lines->resolver->vmlinux.text;

	lines->missed.limit = NAMES_IN_WARNING;
	lines->search.vmlinux = *vmlinux ? vmlinux : NULL;
	lines->search.release = lines->resolver->kernel.release;
	if (!*lines->search.release && starts_with(basename(vmlinux), DEBUG_PACKAGE_PREFIX))
		lines->search.release = basename(vmlinux) + strlen(DEBUG_PACKAGE_PREFIX);
	lines->search.takes_any_build = true;
	return kernel_files_check_modules(&lines->search.modules, err) &&
	       add_file(lines, OWNER_KERNEL, "", vmlinux_is_named, err);
}

void kernel_lines_finish(struct kernel_lines *lines)
{
	if (lines->missed.count)
		warnings_add(lines->warnings,
			     "found no usable DWARF for %s, whose frames have no lines; install "
			     "the kernel's debug package, or name each module's file with --ko",
			     name_list_finish(&lines->missed));
	VEC_FOR_EACH(file, &lines->files)
		owner_file_close(file);
	VEC_FREE(&lines->files);
	VEC_FREE(&lines->frames);
	intern_clear(&lines->owners);
}

bool kernel_lines_of_offset(struct kernel_lines *lines, const struct owner_file *file,
			    const char *function, uint64_t size, uint64_t offset, struct error *err)
{
	struct size_match match = function_sizes_match(&file->sizes, function, size);

	lines->frames.count = 0;
	return match.verdict != SIZE_FITS_ONE ||
	       debug_info_find(file->info, match.start + offset, &lines->frames) ||
	       error_no_memory(err);
}

/* Where the file has the start of the owner's text, to choose among functions of one name. */
static uint64_t text_in_file(const struct owner_file *file, const char *owner)
{
	uint64_t start;

	return equals(owner, OWNER_KERNEL) &&
			       debug_info_function_start(file->info, "_stext", 0, &start)
		       ? start
		       : debug_info_text_address(file->info);
}

bool kernel_lines_of_address(struct kernel_lines *lines, uint64_t address, unsigned int flags,
			     struct error *err)
{
	uint64_t code = address - (flags & KPR_RETURN_ADDRESS), start, start_in_file;
	const struct code_segment *segment = resolver_segment_at(lines->resolver, code);
	const char *name = segment ? code_segment_find(segment, code, &start) : NULL;
	char demangled[DEMANGLED_SIZE];

	lines->frames.count = 0;
	if (!name)
		return true;

	const struct owner_file *file = kernel_lines_file(lines, segment->owner, "", err);
	const struct code_segment *text = resolver_text_of(lines->resolver, segment->owner);

	if (!file || !file->info || !text)
		return file;
	/* Without a build ID, only its size shows that the file's function is the one that ran. */
	if (segment->kind != SEGMENT_CORE && !*segment->build_id.hex)
		return kernel_lines_of_offset(lines, file, name,
					      symbol_table_end_of(segment->symbols, code) - start,
					      code - start, err);
	return !debug_info_function_start(file->info, demangle(name, demangled),
					  start - text->start.address +
						  text_in_file(file, segment->owner),
					  &start_in_file) ||
	       debug_info_find(file->info, start_in_file + code - start, &lines->frames) ||
	       error_no_memory(err);
}

void kernel_lines_print(const struct kernel_lines *lines, const char *separator, FILE *out)
{
	char text[2 * PATH_MAX + DEMANGLED_SIZE], demangled[DEMANGLED_SIZE];

	for (size_t i = 0; i < lines->frames.count; i++) {
		const struct source_frame *frame = &lines->frames.items[i];

		snprintf(text, sizeof(text), "%s%s%s:%" PRIu32,
			 frame->directory ? frame->directory : "", frame->directory ? "/" : "",
			 frame->file ? frame->file : "?", frame->line);
		if (i + 1 < lines->frames.count)
			TEXT_APPEND(text, " in ", "%s",
				    frame->function ? demangle(frame->function, demangled) : "?");
		text_make_printable(text);
		fprintf(out, "%s%s", i ? separator : "", text);
	}
}
