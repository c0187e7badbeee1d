/* Source: the symbol table of a vmlinux, which has the true sizes that kallsyms lacks. */
#pragma once

#include "resolve/kernel/markers.h"
#include "resolve/kernel/symbol_table.h"
#include "resolve/kernel/sysroot.h"
#include "util/error.h"

/* What is known of the kernel that ran. Any part may be empty. */
struct vmlinux_match {
	struct build_id build_id;
	const struct markers *markers;
	struct anchor anchor; /* overrides the markers' own */
};

/* At run-time addresses, or at link addresses where no anchor is known. */
struct vmlinux {
	struct symbol_list symbols;
	struct markers markers;
	struct build_id build_id;
	uint64_t slide; /* from its link addresses */
};

/* Refuses one from another build. It needs clearing whatever the result. */
bool vmlinux_read(const char *path, const struct vmlinux_match *match, struct vmlinux *vmlinux,
		  struct error *err);
void vmlinux_clear(struct vmlinux *vmlinux);

/* Empty if the file cannot be read. */
struct build_id vmlinux_build_id(const char *path);

/* Looks in the usual places under `root` for a file with the kernel's build ID. */
bool vmlinux_find(const char *root, const struct kernel_identity *kernel, struct path *found);
