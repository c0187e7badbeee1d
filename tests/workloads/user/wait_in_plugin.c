/*
 * wait_in_plugin LIBRARY NEXT SECONDS: a thread waits in the library, which is then replaced by the
 * next one. Built with -DCALLER=NAME, this is such a library.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#ifdef CALLER
void *plugin(void *unused);

__attribute__((noinline)) static void waits(void)
{
	/* pause() need not keep a frame, and so may hide this function, but not its caller. */
	while (pause())
		;
}

__attribute__((noinline)) static void CALLER(void)
{
	waits();
	__asm__ volatile("");
}

void *plugin(void *unused)
{
	CALLER();
	return unused;
}
#else
#define SETTLE_US 300000

int main(int argc, char **argv)
{
	void *first = argc == 4 ? dlopen(argv[1], RTLD_NOW) : NULL;
	void *plugin = first ? dlsym(first, "plugin") : NULL;
	pthread_t thread;

	if (!plugin || pthread_create(&thread, NULL, (void *(*)(void *))plugin, NULL))
		return 2;
	usleep(SETTLE_US);
	dlclose(first);
	if (dlsym(dlopen(argv[2], RTLD_NOW), "plugin") != plugin)
		return 1;
	sleep((unsigned int)strtol(argv[3], NULL, 10));
	_exit(0);
}
#endif
