/*
 * load_plugins MILLISECONDS LIBRARY...: loads each library in turn, prints where its `plugin` is,
 * runs that for so long, and unloads it.
 */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
	for (int i = 2; i < argc; i++) {
		void *library = dlopen(argv[i], RTLD_NOW);
		void (*plugin)(long) = library ? dlsym(library, "plugin") : NULL;

		if (!plugin) {
			fprintf(stderr, "%s\n", dlerror());
			return 1;
		}
		printf("%p\n", (void *)plugin);
		plugin(strtol(argv[1], NULL, 10));
		dlclose(library);
	}
	return 0;
}
