/* sleepers COUNT: that many threads fall asleep for good. It prints a line once all have started.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void *fall_asleep(void *unused)
{
	pause();
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	if (argc != 2)
		return 2;
	for (long left = strtol(argv[1], NULL, 10); left > 1; left--)
		if (pthread_create(&thread, NULL, fall_asleep, NULL))
			return 1;
	dprintf(STDOUT_FILENO, "started\n");
	return pause();
}
