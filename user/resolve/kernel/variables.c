#include "resolve/kernel/variables.h"

#include "resolve/kernel/kallsyms.h"
#include "util/basics.h"

#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

static uint64_t module_inode(const char *module)
{
	char path[PATH_MAX];
	struct stat folder;

	snprintf(path, sizeof(path), "/sys/module/%s", module);
	return stat(path, &folder) ? 0 : folder.st_ino;
}

static bool add_variable(void *context, uint64_t address, const char *name, const char *owner)
{
	struct kernel_variables *variables = context;
	struct kernel_variable variable = {address, .module = INTERN_NONE};

	/* Markers, tracing data, and lockdep's keys, which are empty and share the next address. */
	if (starts_with(name, "__"))
		return true;
	if (owner) {
		variable.module = intern_add(&variables->modules, owner, strlen(owner));
		if (variable.module == INTERN_NONE ||
		    (variable.module == variables->module_inodes.count &&
		     !VEC_PUSH(&variables->module_inodes, module_inode(owner))))
			return false;
	}
	variable.name = intern_add(&variables->names, name, strlen(name));
	return variable.name != INTERN_NONE && VEC_PUSH(&variables->list, variable);
}

static int by_address(const void *left, const void *right)
{
	const struct kernel_variable *a = left, *b = right;

	return COMPARE(a->address, b->address);
}

bool kernel_variables_read(struct kernel_variables *variables, const struct warnings *warnings,
			   struct error *err)
{
	struct kallsyms_request request = {"/proc/kallsyms",
					   .is_live = true,
					   .skip_core = true,
					   .warnings = warnings,
					   .on_variable = add_variable,
					   .context = variables};
	struct kallsyms kallsyms = {0};
	bool read = kallsyms_read(&request, &kallsyms, err);

	kallsyms_clear(&kallsyms);
	if (!read)
		variables->list.count = 0;
	VEC_SORT(&variables->list, by_address);
	return read;
}

void kernel_variables_clear(struct kernel_variables *variables)
{
	VEC_FREE(&variables->list);
	VEC_FREE(&variables->module_inodes);
	intern_clear(&variables->names);
	intern_clear(&variables->modules);
}

static bool is_still_loaded(const struct kernel_variables *variables, uint32_t module)
{
	uint64_t inode = variables->module_inodes.items[module];

	return inode && inode == module_inode(intern_key(&variables->modules, module));
}

const char *kernel_variable_at(const struct kernel_variables *variables, uint64_t address)
{
	const struct kernel_variable *first = variables->list.items;
	size_t count = variables->list.count;
	const struct kernel_variable *found =
		count ? bsearch(&(struct kernel_variable){address}, first, count, sizeof(*first),
				by_address)
		      : NULL;

	if (!found || (found > first && found[-1].address == address) ||
	    (found + 1 < first + count && found[1].address == address) ||
	    (found->module != INTERN_NONE && !is_still_loaded(variables, found->module)))
		return NULL;
	return intern_key(&variables->names, found->name);
}
