/* Source: /proc/kallsyms, a copy of it, or a System.map. */
#pragma once

#include "resolve/kernel/markers.h"
#include "resolve/kernel/symbol_table.h"
#include "util/error.h"

/* For a saved kallsyms or list of modules, whose path it takes. */
#define HIDDEN_ADDRESSES \
	"the addresses in %s are hidden (all are 0); save it again as root, with " \
	"kernel.kptr_restrict below 2"

/* All lists are settled. All zeroes is an empty one. */
struct kallsyms {
	struct symbol_list core;
	struct markers markers;
	size_t core_lines;
	/* Modules, "bpf" and pseudo-modules such as "__builtin__ftrace", with a list for each. */
	struct intern owners;
	VEC(struct symbol_list) owned;
	const char *last_module; /* the one whose line ends the file, or NULL */
};

/* `owner` is NULL in the core. False means out of memory. */
typedef bool kallsyms_visitor(void *context, uint64_t address, const char *name, const char *owner);

struct kallsyms_request {
	const char *path;
	bool is_live; /* the kernel's own file, which nobody can have cut, filtered or appended to
		       */
	bool skip_core;
	const struct warnings *warnings;

	/* If set, called once, before the kernel is asked for line number `core_lines` + 1. */
	bool (*before_modules)(void *context, struct error *err);
	/* If set, called for each name of code, with the aliases that the lists leave out. */
	kallsyms_visitor *on_code;
	bool *is_global; /* if set, it says so of each name before that call */
	kallsyms_visitor *on_variable; /* the same, for each name of writable data */
	void *context;
	size_t core_lines;
};

bool kallsyms_read(const struct kallsyms_request *request, struct kallsyms *kallsyms,
		   struct error *err);
void kallsyms_clear(struct kallsyms *kallsyms);

/* A module's lines come in no order, so with one missing, any function could swallow it. */
void kallsyms_drop(struct kallsyms *kallsyms, const char *owner);

/* An owner's symbols, or NULL. */
const struct symbol_list *kallsyms_of(const struct kallsyms *kallsyms, const char *owner);
/* Whether the owner is no module, but a kind of code that the kernel generates. */
bool kallsyms_owner_is_generated(const char *owner);
