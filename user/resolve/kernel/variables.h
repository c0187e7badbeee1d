/* The running kernel's global variables, which have symbols only with CONFIG_KALLSYMS_ALL. */
#pragma once

#include "util/error.h"
#include "util/intern.h"
#include "util/vec.h"

#include <stdint.h>

struct kernel_variable {
	uint64_t address;
	uint32_t name, module; /* the second is INTERN_NONE in the core */
};

/* All zeroes is an empty one. */
struct kernel_variables {
	VEC(struct kernel_variable) list; /* by address */
	struct intern names, modules;
	VEC(uint64_t) module_inodes; /* in sysfs, where each load gets a new one */
};

bool kernel_variables_read(struct kernel_variables *variables, const struct warnings *warnings,
			   struct error *err);
void kernel_variables_clear(struct kernel_variables *variables);

/*
 * The variable that has started at this address ever since they were read. NULL if there is none,
 * if several names claim it, or if its module has gone.
 */
const char *kernel_variable_at(const struct kernel_variables *variables, uint64_t address);
