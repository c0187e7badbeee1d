/*
 * libdw and libtraceevent can load plug-ins. In the static program that would bring in the server's
 * C library beside our own, so the linker sends their calls here, and they go without.
 */
#include <stddef.h>

void *__wrap_dlopen(const char *file, int mode);

void *__wrap_dlopen(const char *file __attribute__((unused)), int mode __attribute__((unused)))
{
	return NULL;
}
