#include "util/shared_library.h"

/* A static program cannot load libraries, and leaves out the features that need one. */
#ifndef KPROBE_PROF_STATIC

#include <dlfcn.h>
#include <string.h>

bool shared_library_load(const char *soname, const char *package,
			 const struct library_function *functions, size_t count, struct error *err)
{
	void *library = dlopen(soname, RTLD_NOW | RTLD_LOCAL);

	if (!library)
		return error_set(err, "%s; install %s", dlerror(), package);
	for (size_t i = 0; i < count; i++) {
		void *function = dlsym(library, functions[i].name);

		if (!function)
			return error_set(err, "%s has no %s; install a newer %s", soname,
					 functions[i].name, package);
		memcpy(functions[i].pointer, &function, sizeof(function));
	}
	return true;
}

#endif
