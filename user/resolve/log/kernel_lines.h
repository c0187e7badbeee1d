/* Source lines for a resolver's addresses, and for the functions and offsets in its kernel's log.
 */
#pragma once

#include "resolve/dwarf/kernel_files.h"
#include "resolve/kernel/resolver.h"
#include "resolve/log/function_sizes.h"
#include "util/text.h"

/* The debug file of the kernel, or of one module. */
struct owner_file {
	struct debug_info *info; /* or NULL */
	struct function_sizes sizes;
	bool is_named; /* by the user, and not found by us */
};

/* Set the first three, and zero the rest. */
struct kernel_lines {
	const struct kpr_resolver *resolver;
	struct kernel_search search; /* its release and vmlinux come from the resolver */
	const struct warnings *warnings;

	struct intern owners;
	VEC(struct owner_file) files; /* by owner */
	struct name_list missed;
	source_frames frames; /* the last answer; empty if there was none */
};

/* Opens the kernel's file. Only one that was named, and has no DWARF, is an error. */
bool kernel_lines_start(struct kernel_lines *lines, bool vmlinux_is_named, struct error *err);
/* Warns of the modules whose files were not found. */
void kernel_lines_finish(struct kernel_lines *lines);

/* `build_id` may be "". The result is valid until the next call; NULL sets the error. */
struct owner_file *kernel_lines_file(struct kernel_lines *lines, const char *owner,
				     const char *build_id, struct error *err);
/* For a file that has turned out to be of another build. */
void owner_file_close(struct owner_file *file);

/* Both fill `frames`. `flags` are kpr_lookup()'s. */
bool kernel_lines_of_address(struct kernel_lines *lines, uint64_t address, unsigned int flags,
			     struct error *err);
bool kernel_lines_of_offset(struct kernel_lines *lines, const struct owner_file *file,
			    const char *function, uint64_t size, uint64_t offset,
			    struct error *err);

/* "FILE:LINE in FUNCTION" for each inlined frame, innermost first, and then "FILE:LINE". */
void kernel_lines_print(const struct kernel_lines *lines, const char *separator, FILE *out);
