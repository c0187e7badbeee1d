/* Source: /proc/modules and /sys/module. */
#pragma once

#include "resolve/kernel/sysroot.h"
#include "shared/module_event.h"
#include "util/error.h"
#include "util/vec.h"

#include <stdint.h>

enum module_state {
	MODULE_LIVE,
	MODULE_LOADING,
	MODULE_UNLOADING,
};

struct listed_module {
	char name[MODULE_NAME_SIZE];
	uint64_t base; /* of its text; 0 if it has none, or if addresses are hidden */
	uint64_t size; /* of all its parts, which from Linux 6.4 lie apart */
	enum module_state state;
};

/* Sorted by name. */
typedef VEC(struct listed_module) module_listing;

/* Replaces what the listing held. */
bool modules_read(const char *path, const struct warnings *warnings, module_listing *listing,
		  struct error *err);
const struct listed_module *modules_find(const module_listing *listing, const char *name);
bool modules_equal(const module_listing *a, const module_listing *b);

#define MODULE_BUILD_ID_NOTE ".note.gnu.build-id"

/* "" where a name from a saved file would lead out of the root. */
struct path module_path(const char *root, const char *name, const char *folder, const char *file);

/* These read sys/module/NAME under `root`, which is "" for the running kernel. */
struct build_id module_build_id(const char *root, const char *name);
/* 0 if unknown. Those of init sections are stale once the module is live. */
uint64_t module_section(const char *root, const char *name, const char *section);
/* The lowest address in low..high at which a section of data starts; or 0. */
uint64_t module_first_data(const char *root, const char *name, uint64_t low, uint64_t high);

#define MODULE_STUB_SECTIONS 6

/*
 * Where a module's sections of call stubs start; 0 for each that it lacks. Stubs have no symbols,
 * and the kernel counts them as part of the function before them.
 */
struct module_stubs {
	uint64_t starts[MODULE_STUB_SECTIONS];
};

struct module_stubs module_stubs_read(const char *root, const char *name, bool is_loading);
/* The lowest start above `address`, or UINT64_MAX. */
uint64_t module_stubs_after(const struct module_stubs *stubs, uint64_t address);
