/* Finds the functions of the running kernel that "KIND:[MODULE:]FUNCTION" stands for. */
#pragma once

#include "util/error.h"
#include "util/intern.h"
#include "util/scope.h"

#define KPROBE_PREFIX "kprobe:"

struct kprobe_target {
	uint64_t address;
	const char *name;
	const char *module; /* NULL in the core */
	bool is_part, is_global;
	/* Only a glob's matches are looked up, and only where ftrace's list can be read. */
	bool is_untraceable;
};

struct kprobe_targets {
	VEC(struct kprobe_target) functions; /* by address, one for each */
	struct intern strings;
};

/* At least one; or NULL, and an error that suggests the nearest name. */
struct kprobe_targets *kprobe_targets_find(const char *spec, const struct warnings *warnings,
					   struct error *err);
void kprobe_targets_free(struct kprobe_targets *targets);
DEFINE_AUTO(struct kprobe_targets *, kprobe_targets_free)

/* Compilers rename and split functions, so a pattern can mean several symbols. */
enum kprobe_match {
	KPROBE_NO_MATCH,
	KPROBE_ENTRY, /* the function, or a clone of all of it: .isra, .constprop, .llvm */
	KPROBE_PART, /* the later half of a split function, which its first half calls */
};

/* `pattern` is a name or a glob. One with a dot in it is matched against the whole symbol. */
enum kprobe_match kprobe_name_match(const char *pattern, const char *symbol);
