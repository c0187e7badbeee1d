/*
 * swap_plugin LIBRARY NEXT SECONDS: one call of request() computes in a build of plugin.c, replaces
 * it with the next, and sleeps.
 */
#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

#define WORK_MS 100

int request(char **arguments);

__attribute__((noinline)) int request(char **arguments)
{
	void *first = dlopen(arguments[0], RTLD_NOW);
	void *plugin = first ? dlsym(first, "plugin") : NULL;

	if (!plugin)
		return 2;
	((void (*)(long))plugin)(WORK_MS);
	dlclose(first);
	if (dlsym(dlopen(arguments[1], RTLD_NOW), "plugin") != plugin)
		return 1;
	return (int)sleep((unsigned int)strtol(arguments[2], NULL, 10));
}

int main(int argc, char **argv)
{
	return argc == 4 ? request(argv + 1) : 2;
}
