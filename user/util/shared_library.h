/* Libraries that few runs need, loaded on demand so that the other runs do not pay for them. */
#pragma once

#include "util/error.h"

#include <stddef.h>

struct library_function {
	const char *name;
	void *pointer; /* the address of the function pointer to set */
};

/* For a struct whose members are named after the library's functions, less their prefix. */
#define LIBRARY_MEMBER(prefix, name) __typeof__ (&prefix##name)(name)
#define LIBRARY_FUNCTION(table, prefix, name) \
	((struct library_function){#prefix #name, &(table)->name})

/* The library stays loaded. `package` is what to install when it is missing. */
bool shared_library_load(const char *soname, const char *package,
			 const struct library_function *functions, size_t count, struct error *err);
