/* Bounds the kernel's own text and its init text, from the symbols of kallsyms or a vmlinux. */
#pragma once

#include "resolve/kernel/kcore.h"
#include "resolve/kernel/markers.h"

struct core_symbols {
	const char *path;
	bool from_vmlinux;
	const struct symbol_list *list;
	const struct markers *markers;
	struct build_id build_id;
};

bool core_text_add(const struct core_symbols *core, const struct kcore *kcore,
		   const struct warnings *warnings, code_segments *segments, struct error *err);
