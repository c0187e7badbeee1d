/* Compares a saved kallsyms with a saved list of modules. */
#pragma once

#include "resolve/kernel/kallsyms.h"
#include "resolve/kernel/modules.h"

/* For the warnings: the paths of the two files. */
struct cross_check {
	const char *kallsyms, *modules;
	const struct warnings *warnings;
};

/* Warns where they disagree, and takes out of each what can then not be trusted. */
bool cross_check_modules(const struct cross_check *check, struct kallsyms *kallsyms,
			 module_listing *listing, struct error *err);
